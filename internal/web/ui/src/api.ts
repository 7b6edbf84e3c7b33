// Questions go to the server or, in an exported file, to the answers inside it.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Answers } from "./answers";
import { type Changes, encode } from "./place";
import type { Results } from "./results";

export interface Export {
  answers: { endpoint: string; params: Record<string, string>; answer?: unknown; error?: string }[];
  caps: string[] | null;
  start: string;
}

const embedded = document.getElementById("export")?.textContent;
export const exported: Export | undefined = embedded ? JSON.parse(embedded) : undefined;
const stored = new Map(exported?.answers.map((entry) => [`${entry.endpoint}?${encode(entry.params)}`, entry]));

/** Whether a question has an answer, which in an exported file only some do. */
export const answerable = (endpoint: keyof Answers, params: Changes) => !exported || stored.has(`${endpoint}?${encode(params)}`);

// On an address that other machines can reach, every request repeats the token in the page's own.
const token = new URLSearchParams(location.search).get("token") ?? undefined;

let waiting = 0;
function wait(change: number) {
  waiting += change;
  document.body.setAttribute("aria-busy", `${waiting > 0}`);
}

/** An export has one answer for every viewport, and the page scales it. */
export async function ask<E extends keyof Answers>(endpoint: E, params: Changes, viewport: Changes = {}): Promise<Answers[E]> {
  let reply: { answer?: unknown; error?: string } | undefined;
  if (exported) {
    reply = stored.get(`${endpoint}?${encode(params)}`) ?? {
      error: "This file does not hold that detail. Open the recording with whet web to see all of it.",
    };
  } else {
    wait(1);
    reply = await fetch(`api/${endpoint}?${encode({ ...params, ...viewport, token })}`)
      .then((response) => response.json())
      .catch(() => ({ error: "whet is not answering. Start whet web again, then reload this page." }))
      .finally(() => wait(-1));
  }
  if (reply?.error) throw new Error(reply.error);
  return reply?.answer as Answers[E];
}

export interface Reply<T> {
  data?: T;
  error?: string;
}

/**
 * Asks whenever the question changes, unless params is undefined. The last answer stays while only
 * the viewport moves, and one question is open at a time, so a fast zoom does not build a queue.
 */
export function useAnswer<E extends keyof Answers>(endpoint: E, params?: Changes, viewport: Changes = {}): Reply<Answers[E]> {
  const subject = params && `${endpoint}?${encode(params)}`;
  const [reply, setReply] = useState<Reply<Answers[E]> & { subject?: string }>({});
  const queue = useRef<{ open?: boolean; next?: () => Promise<void> }>({}).current;
  useLayoutEffect(() => {
    if (!params) return;
    queue.next = () =>
      ask(endpoint, params, viewport).then(
        (data) => setReply({ data, subject }),
        (error: Error) => setReply({ error: error.message, subject }),
      );
    if (queue.open) return;
    queue.open = true;
    void (async () => {
      for (let next = queue.next; next; next = queue.next) {
        queue.next = undefined;
        await next();
      }
      queue.open = false;
    })();
  }, [subject, exported ? "" : encode(viewport)]);
  return reply.subject === subject ? reply : {};
}

export const useResult = <V extends keyof Results>(view: V, run?: string) =>
  useAnswer("result", { run, view }) as Reply<Results[V]>;
