// A labelled input, with a hint below it.
import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";

interface FieldProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  hint?: ComponentChildren;
  placeholder?: string;
  /** Makes it a list to choose from. */
  options?: string[];
  lines?: number;
  class?: string;
}

export function Field({ label, value, onChange, hint, placeholder, options, lines, ...rest }: FieldProps) {
  const id = useId();
  const shared = {
    id,
    value,
    "aria-describedby": `${id}-hint`,
    onInput: (event: { currentTarget: { value: string } }) => onChange(event.currentTarget.value),
  };
  const typed = { ...shared, placeholder, spellcheck: false, autocomplete: "off" };
  return (
    <div class={`field ${rest.class ?? ""}`}>
      <label for={id}>{label}</label>
      {options ? (
        <select {...shared}>
          {[...new Set([...options, value])].map((option) => (
            <option value={option}>{option || placeholder}</option>
          ))}
        </select>
      ) : lines ? (
        <textarea {...typed} rows={lines} />
      ) : (
        <input {...typed} type="text" />
      )}
      <small id={`${id}-hint`}>{hint}</small>
    </div>
  );
}
