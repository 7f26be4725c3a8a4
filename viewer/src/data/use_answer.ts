// Keeps a component supplied with the answer to its latest question.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { DataSource } from "./source";

export interface Answered<Value> {
  /** Perhaps to an earlier question, while `busy`. */
  value: Value | null;
  error: string | null;
  busy: boolean;
}

// In milliseconds: how long the view must rest before a rough answer is asked for in full, and then again.
const firstRest = 80;
const laterRest = 700;

const pause = (time: number) => new Promise((done) => setTimeout(done, time));

export function describeError(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/**
 * `question` is any JSON that tells one from another, and null asks nothing. One is asked at a time, after
 * `delay` milliseconds; those that are overtaken while they wait are dropped, and so are late answers to
 * delayed ones.
 */
export function useAnswer<Value>(
  source: DataSource,
  question: unknown,
  ask: (full?: AbortSignal) => Promise<Value>,
  { delay = 0, isRough }: { delay?: number; isRough?: (value: Value) => boolean } = {},
): Answered<Value> {
  const key = JSON.stringify(question);
  const [last, setLast] = useState<{ key: string; source: DataSource; value?: Value; error?: string }>();
  const inFlight = useRef<Promise<unknown>>();

  useLayoutEffect(() => {
    const overtaking = new AbortController();
    const wanted = () => !overtaking.signal.aborted;
    const pursue = async () => {
      if (delay > 0) await pause(delay);
      await inFlight.current;
      if (!wanted()) return;
      const quick = ask();
      inFlight.current = quick.catch(() => null);
      let value = await quick;
      if (delay > 0 && !wanted()) return;
      setLast({ key, source, value });
      for (let rest = firstRest; isRough?.(value); rest = laterRest) {
        await pause(rest);
        if (wanted()) value = await ask(overtaking.signal);
        if (!wanted()) return;
        setLast({ key, source, value });
      }
    };
    if (question !== null)
      pursue().catch((error: unknown) => wanted() && setLast({ key, source, error: describeError(error) }));
    return () => overtaking.abort();
  }, [source, key]);

  if (question === null) return { value: null, error: null, busy: false };
  const fresh = last?.source === source ? last : undefined;
  return { value: fresh?.value ?? null, error: fresh?.error ?? null, busy: fresh?.key !== key };
}
