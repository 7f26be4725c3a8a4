// The server's folder and those below it, with the files of some kinds.
import { useEffect, useState } from "preact/hooks";
import { describeError } from "../data/use_answer";
import { ask, type FileKind } from "./api";
import type { ChosenFile } from "./choices";

const kindNames: Record<FileKind, string> = {
  folder: "",
  c: "C",
  cpp: "C++",
  fortran: "Fortran",
  program: "program",
  platform: "platform",
  trace: "trace",
};
const mostRows = 500;

interface PickerProps {
  label: string;
  root: string;
  kinds: FileKind[];
  chosen: string[];
  disabled?: boolean;
  onPick: (file: ChosenFile) => void;
}

export function FilePicker({ label, root, kinds, chosen, disabled, onPick }: PickerProps) {
  const [folders, setFolders] = useState(() => (chosen.at(0) ?? "").split("/").slice(0, -1));
  const [listing, setListing] = useState<{ path: string; files: (ChosenFile & { name: string })[] }>();
  const [fault, setFault] = useState("");
  const [filter, setFilter] = useState("");
  const path = folders.join("/") || ".";

  // The user may come back from an editor with a new file, and a step may have made one.
  useEffect(() => {
    let current = true;
    const list = () =>
      void ask("files", { path }).then(
        (entries) => {
          if (!current) return;
          const files = entries.map((entry) => ({ ...entry, path: [...folders, entry.name].join("/") }));
          setListing({ path, files });
          setFault("");
        },
        (error: unknown) => setFault(describeError(error)),
      );
    list();
    addEventListener("focus", list);
    return () => {
      current = false;
      removeEventListener("focus", list);
    };
  }, [path, disabled]);

  const enter = (names: string[]) => {
    setFolders(names);
    setFilter("");
  };
  const files = (listing?.path === path ? listing.files : undefined)?.filter(
    ({ kind, name }) =>
      (kind === "folder" || kinds.includes(kind)) && name.toLowerCase().includes(filter.toLowerCase()),
  );
  return (
    <div class="picker" role="group" aria-label={label}>
      <nav>
        {[root.split("/").at(-1) || "/", ...folders].map((name, depth) => (
          <button title={depth === 0 ? root : undefined} onClick={() => enter(folders.slice(0, depth))}>
            {name}
          </button>
        ))}
        <input
          type="text"
          placeholder="Filter"
          aria-label="Filter the files"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      </nav>
      <ul>
        {files?.slice(0, mostRows).map((file) => (
          <li key={file.path}>
            {file.kind === "folder" ? (
              <button onClick={() => enter([...folders, file.name])}>{file.name}/</button>
            ) : (
              <label>
                <input
                  type="checkbox"
                  aria-label={file.name}
                  checked={chosen.includes(file.path)}
                  disabled={disabled}
                  onChange={() => onPick({ path: file.path, kind: file.kind })}
                />
                <span>{file.name}</span>
                <span class="faint">{kindNames[file.kind]}</span>
              </label>
            )}
          </li>
        ))}
        {files && files.length > mostRows && (
          <li class="remark">{files.length - mostRows} more; use the filter.</li>
        )}
        {files?.length === 0 && !filter && (
          <li class="remark">Nothing to choose here. The workbench sees only {root} and what is below it.</li>
        )}
        {fault && <li class="remark">{fault}</li>}
      </ul>
    </div>
  );
}
