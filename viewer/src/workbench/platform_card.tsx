// One platform to simulate on: a preset or a file, the form that edits it, and its simulation.
import { useEffect, useState } from "preact/hooks";
import { describeError } from "../data/use_answer";
import { ask, type PlatformCheck } from "./api";
import { newPlatform, platformRequest, type PlatformChoice } from "./choices";
import { Field } from "./field";
import { platformFields, type PlatformField } from "./platform_fields";
import type { Session } from "./session";
import { StepView } from "./step_view";

const typingMilliseconds = 200;
// A file may change in an editor at any time.
const rereadMilliseconds = 2000;

interface CardProps {
  session: Session;
  platform: PlatformChoice;
}

function useCheck({ session, platform }: CardProps): PlatformCheck {
  const { state, choices, setup } = session;
  const ranks =
    state.runs.find(({ path }) => path === session.trace)?.ranks ?? (Number(choices.processes) || 1);
  const isFile = !setup.presets.some(({ name }) => name === platform.base);
  const reading = isFile && [
    Math.floor(performance.now() / rereadMilliseconds),
    state.steps[platform.id]?.id,
  ];
  const request = { ...platformRequest(platform), name: "", ranks };
  const [check, setCheck] = useState<PlatformCheck>();
  useEffect(() => {
    let current = true;
    const fetchCheck = () =>
      void ask("platform", request)
        .catch((error: unknown) => ({ values: check?.values ?? {}, fault: describeError(error) }))
        .then((found) => current && setCheck(found));
    const timer = setTimeout(fetchCheck, check ? typingMilliseconds : 0);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [JSON.stringify([request, reading])]);
  return check ?? { values: {} };
}

function PlatformForm({ session, platform, check }: CardProps & { check: PlatformCheck }) {
  const [saved, setSaved] = useState("");
  const change = (changes: Partial<PlatformChoice>) => {
    const { platforms } = session.choices;
    session.choose({
      platforms: platforms.map((old) => (old.id === platform.id ? { ...old, ...changes } : old)),
    });
    setSaved("");
  };
  const edits: Partial<Record<string, string>> = platform.edits;
  const baseValue = ({ key, options, absent }: PlatformField) => check.values[key] ?? (options ? absent : "");
  const fieldsWith = (changed: typeof edits) =>
    platformFields(session.setup, changed["network.topology"] ?? check.values["network.topology"] ?? "star");
  const edit = (field: PlatformField, value: string) => {
    const changed = { ...platform.edits, [field.key]: value };
    // Another topology has other fields, and would refuse the former's.
    const shown = Object.values(fieldsWith(changed)).flat();
    const kept = shown.filter((each) => each.key in changed && changed[each.key].trim() !== baseValue(each));
    change({ edits: Object.fromEntries(kept.map(({ key }) => [key, changed[key]])) });
  };
  const save = () =>
    void ask("save", platformRequest(platform)).then(
      ({ path }) => {
        change(newPlatform(platform.id, path));
        setSaved(`Saved as ${path}`);
      },
      (error: unknown) => setSaved(describeError(error)),
    );
  const hasStorage = [...Object.keys(check.values), ...Object.keys(edits)].some((key) =>
    key.startsWith("storage."),
  );

  return (
    <div class="form">
      {Object.entries(fieldsWith(edits)).map(([group, fields]) => (
        <fieldset>
          <legend>{group}</legend>
          {fields.map((field) => (
            <Field
              key={field.key}
              label={field.label}
              hint={field.hint}
              options={field.options}
              class={check.fault?.includes(`${field.key}=`) ? "wrong" : field.key in edits ? "edited" : ""}
              value={edits[field.key] ?? baseValue(field)}
              placeholder={
                field.absent || (!hasStorage ? "as recorded" : field.options ? "local" : "typical")
              }
              onChange={(value) => edit(field, value)}
            />
          ))}
        </fieldset>
      ))}
      <fieldset>
        <legend>More</legend>
        <Field
          class="wide"
          label="Other keys"
          hint="Any key of a platform file, one a line"
          placeholder="nodes.noise=2%"
          lines={2}
          value={platform.further}
          onChange={(further) => change({ further })}
        />
        <Field
          class="wide"
          label="Name"
          placeholder={platformRequest(platform).name}
          value={platform.name}
          onChange={(name) => change({ name })}
        />
      </fieldset>
      <div class="actions">
        <button disabled={!check.description} onClick={save}>
          Save as a file
        </button>
        <button onClick={() => change(newPlatform(platform.id, platform.base))}>Undo all edits</button>
        <span class="faint">{saved}</span>
      </div>
    </div>
  );
}

export function PlatformCard({ session, platform }: CardProps) {
  const check = useCheck({ session, platform });
  const [editing, setEditing] = useState(false);
  const { name, settings } = platformRequest(platform);
  const preset = session.setup.presets.find((each) => each.name === platform.base);
  return (
    <li class="platform" aria-label={`Platform ${name}`}>
      <div class="heading">
        <strong>{name}</strong>
        <span class="faint">
          {settings.length === 0 && preset?.description} {check.description && `${check.description}.`}
        </span>
        <button aria-expanded={editing} onClick={() => setEditing(!editing)}>
          {editing ? "Close" : "Edit"}
        </button>
        <button disabled={session.busy} onClick={() => session.removePlatform(platform.id)}>
          Remove
        </button>
      </div>
      {editing && <PlatformForm session={session} platform={platform} check={check} />}
      {check.fault && <p role="alert">{check.fault.replace(/^--set [^=]*=.*?: /, "")}</p>}
      <StepView session={session} slot={String(platform.id)} />
    </li>
  );
}
