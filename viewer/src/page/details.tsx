// The panel that sets the selected call's times side by side for all runs.
import type { CallId, RunInfo } from "../data/source";
import { formatCount, formatInstant, formatTime } from "../format";
import { CallFacts, CallTitle, describeTime } from "./call_text";
import { Reflowing } from "./reflowing";
import type { Selection } from "./selection";

interface Props {
  runs: readonly RunInfo[];
  shown: boolean[];
  selection: Selection;
  onGo: (id: CallId) => void;
  onFocus: () => void;
  onClose: () => void;
}

const listedPartners = 8;

export function Details({ runs, shown, selection, onGo, onFocus, onClose }: Props) {
  const { call } = selection;
  const { rank, index } = call;
  const partners = call.messages.slice(0, listedPartners).map(({ sender, receiver }) => {
    const sent = sender.rank === rank && (receiver.rank !== rank || sender.index === index);
    return sent ? { id: receiver, role: "Receive" } : { id: sender, role: "Send" };
  });
  return (
    <aside class="details" aria-label="Selected call">
      <div>
        <CallTitle {...selection} />
        <span class="faint">
          , call {formatCount(index + 1)} of {formatCount(call.callsOfRank)}
        </span>
        {selection.inGap && <div>{describeTime(selection) || "No time"}. Then the call:</div>}
        <CallFacts call={call} />
        <div class="buttons">
          <button disabled={index === 0} onClick={() => onGo({ rank, index: index - 1 })} title="Key: ,">
            Previous
          </button>
          <button
            disabled={index + 1 === call.callsOfRank}
            onClick={() => onGo({ rank, index: index + 1 })}
            title="Key: ."
          >
            Next
          </button>
          <button onClick={onFocus} title="Lines all runs up at this call. Key: F">
            Zoom to it
          </button>
          {partners.map(({ id, role }) => (
            <button onClick={() => onGo(id)} title="Select the call at the message's other end">
              {role} on rank {id.rank}
            </button>
          ))}
        </div>
      </div>
      <Reflowing of={selection}>
        <table>
          <thead>
            <tr>
              <th>Run</th>
              <th>Computing before</th>
              <th>Start</th>
              <th>Duration</th>
              <th>Of it waiting</th>
            </tr>
          </thead>
          <tbody>
            {selection.calls.map(
              (each, run) =>
                shown[run] && (
                  <tr>
                    <th scope="row">{runs[run].label}</th>
                    {each ? (
                      <>
                        <td data-label="Computing before">{formatTime(each.gap.computing)}</td>
                        <td data-label="Start">{formatInstant(each.from)}</td>
                        <td data-label="Duration">{formatTime(each.to - each.from)}</td>
                        <td data-label="Of it waiting">{formatTime(each.waiting)}</td>
                      </>
                    ) : (
                      <td colSpan={4} class="faint">
                        {runs[run].overviewOnly ? "its calls are left out" : "has other calls"}
                      </td>
                    )}
                  </tr>
                ),
            )}
          </tbody>
        </table>
      </Reflowing>
      <button class="close" onClick={onClose} aria-label="Close" title="Key: Esc">
        ×
      </button>
    </aside>
  );
}
