// A report's own way to a RangeSummary, which src/web/query/range_summary.cpp makes for a served page.
import { Activity, activityCount } from "../data/activity";
import { action, isFileAction } from "../data/operation";
import type { RangeSummary, SummaryQuery, Traffic } from "../data/summary";
import { Piece, pieceCount, type CallTable } from "./call_table";
import type { RegionTable } from "./region_table";

const mostGroups = 64;
const mostPartnerGroups = 32;
const listedUses = 50;
const sizeClasses = 65;

const zeros = (count: number) => Array<number>(count).fill(0);
const noTraffic = (count: number): Traffic => ({ messages: zeros(count), bytes: zeros(count) });

function mostUsed<Use extends { time: number; calls: number }>(uses: Use[]): Use[] {
  return uses
    .filter(({ time, calls }) => time + calls > 0)
    .sort((a, b) => b.time - a.time || b.calls - a.calls);
}

/** Messages between a group and a rank that is not in view. */
interface Outside {
  group: number;
  partner: number;
  sent: boolean;
  bytes: number;
}

function groupPartners(messages: Outside[], groups: number) {
  const ranks = [...new Set(messages.map(({ partner }) => partner))].sort((a, b) => a - b);
  const size = Math.ceil(ranks.length / mostPartnerGroups);
  const groupOf = new Map(ranks.map((rank, place) => [rank, Math.floor(place / size)]));
  const partners: RangeSummary["partners"] = [];
  for (const [rank, group] of groupOf) partners[group] = [partners.at(group)?.[0] ?? rank, rank];
  const [toPartners, fromPartners] = [
    noTraffic(groups * partners.length),
    noTraffic(groups * partners.length),
  ];
  for (const { group, partner, sent, bytes } of messages) {
    const [traffic, cell] = [
      sent ? toPartners : fromPartners,
      group * partners.length + (groupOf.get(partner) ?? 0),
    ];
    traffic.messages[cell]++;
    traffic.bytes[cell] += bytes;
  }
  return { partners, toPartners, fromPartners };
}

export function summarise(calls: CallTable, regions: RegionTable, query: SummaryQuery): RangeSummary {
  const ranks = query.ranks.list();
  const ranksPerGroup = Math.ceil(ranks.length / mostGroups);
  const groups = Math.ceil(ranks.length / ranksPerGroup);
  const groupOf = new Int32Array(calls.ranks).fill(-1);
  ranks.forEach((rank, position) => (groupOf[rank] = position / ranksPerGroup));
  const times = Array.from({ length: groups }, () => zeros(activityCount));
  const [matrix, sizes] = [noTraffic(groups * groups), noTraffic(sizeClasses)];
  const functions = calls.functions.map(({ name, activity }) => ({
    name,
    activity,
    calls: 0,
    time: 0,
    waiting: 0,
  }));
  const files = calls.files.map((name) => ({ name, calls: 0, time: 0, read: 0, written: 0 }));
  const outside: Outside[] = [];
  let computingBetween = 0;
  const byProfile = zeros(calls.mainFunctions.length);

  const addTime = (group: number, row: number) => {
    const open = regions.openAt(row);
    let [time, all, inCall, waiting] = [calls.begin[row], 0, 0, 0];
    for (let piece = 0; piece < pieceCount; piece++) {
      const inside = Math.min(time + calls.length(row, piece), query.to) - Math.max(time, query.from);
      time += calls.length(row, piece);
      if (inside <= 0) continue;
      const activity = calls.activity(row, piece);
      times[group][activity] += inside;
      all += inside;
      if (activity === Activity.Computing) byProfile[calls.profile[row]] += inside;
      if (piece === Piece.GapComputing.valueOf()) computingBetween += inside;
      if (piece >= Piece.Waiting.valueOf()) inCall += inside;
      if (activity === Activity.Waiting) waiting += inside;
    }
    for (const region of open.length > 1 ? new Set(open) : open) {
      functions[region].time += all;
      functions[region].waiting += waiting;
    }
    functions[calls.function[row]].time += inCall;
    functions[calls.function[row]].waiting += waiting;
    for (let at = calls.firstOperation[row]; at < calls.firstOperation[row + 1]; at++) {
      if (!isFileAction(calls.action[at])) continue;
      files[calls.tagOrFile[at]].time += inCall;
      break;
    }
  };

  const addCounts = (group: number, row: number) => {
    const [first, end] = [calls.firstOperation[row], calls.firstOperation[row + 1]];
    const enters = first < end && calls.action[first] === action.enter;
    functions[calls.function[row]].calls += enters ? 1 : calls.count[row];
    for (let at = first; at < end; at++) {
      const bytes = calls.bytes[at];
      if (calls.sendsMessage(at)) {
        const bits = bytes === 0 ? 0 : Math.floor(Math.log2(bytes)) + 1;
        sizes.messages[bits]++;
        sizes.bytes[bits] += bytes;
        const peer = groupOf[calls.peer[at]];
        if (peer < 0) {
          outside.push({ group, partner: calls.peer[at], sent: true, bytes });
          continue;
        }
        matrix.messages[group * groups + peer]++;
        matrix.bytes[group * groups + peer] += bytes;
      } else if (calls.senderRow(at) >= 0 && calls.action[at] !== action.probe) {
        if (groupOf[calls.peer[at]] < 0) outside.push({ group, partner: calls.peer[at], sent: false, bytes });
      } else if (isFileAction(calls.action[at])) {
        const file = files[calls.tagOrFile[at]];
        file.calls++;
        if (calls.action[at] === action.read) file.read += bytes;
        if (calls.action[at] === action.write) file.written += bytes;
      }
    }
  };

  for (const rank of ranks) {
    calls.visitRows(rank, query, (row) => {
      // As in the totals, a rank that is still starting waits.
      if (!calls.functions[calls.function[row]].isInit || query.from < 0) addTime(groupOf[rank], row);
      if (calls.start(row) >= query.from && calls.start(row) <= query.to) addCounts(groupOf[rank], row);
    });
  }
  const usedFiles = mostUsed(files);
  return {
    ranksPerGroup,
    times,
    matrix,
    ...groupPartners(outside, groups),
    computingBetween,
    computingByProfile: [...byProfile.entries()].filter(([profile, time]) => profile > 0 && time > 0),
    sizes,
    functions: mostUsed(functions).slice(0, listedUses),
    files: usedFiles.slice(0, listedUses),
    fileCount: usedFiles.length,
    shareRead: 1,
    rough: false,
  };
}
