import { isObject, type JsonObject, parseJson } from '@gatehouse/core';
import type { Output } from '../output.js';

interface Fragment {
  index?: number;
  id?: string;
  name?: string;
  arguments: string;
}

/** A call as the server numbers and names it. */
interface Joined {
  id?: string;
  position: number;
}

/** Joins tool calls from their fragments. Some servers omit the index or the id, or give every call the same one. */
export class ToolCallJoiner {
  extraContent?: Record<string, JsonObject>;
  private readonly byIndex = new Map<number, Joined>();
  private readonly started: Joined[] = [];
  /** What came for a call ahead of its name. */
  private nameless?: Fragment;

  constructor(private readonly output: Output) {}

  add(raw: unknown): void {
    if (!isObject(raw)) return;
    const fragment = readFragment(raw);
    let call = this.callOf(fragment);
    if (call && !this.startsAnother(call, fragment)) this.output.continueCall(call.position, fragment.arguments);
    else call = this.start(fragment);

    if (call && isObject(raw.extra_content))
      (this.extraContent ??= {})[call.position] = raw.extra_content as JsonObject;
  }

  private callOf({ index, id }: Fragment): Joined | undefined {
    if (index !== undefined) return this.byIndex.get(index);
    return this.started.findLast((call) => id && call.id === id) ?? this.started.at(-1);
  }

  private startsAnother(call: Joined, fragment: Fragment): boolean {
    const current = this.output.calls[call.position];
    if (!fragment.name || !current) return false;
    if (fragment.name !== current.name || (fragment.id && call.id && fragment.id !== call.id)) return true;
    // Either the same tool is called twice, or the server repeats the name in each fragment.
    if (fragment.index !== undefined && !fragment.arguments.trim()) return false;
    return current.arguments.endsWith('}') && isObject(parseJson(current.arguments));
  }

  private start(fragment: Fragment): Joined | undefined {
    const { index, name } = fragment;
    const early = this.nameless?.index === index ? this.nameless : undefined;
    const id = early?.id ?? fragment.id;
    const written = (early?.arguments ?? '') + fragment.arguments;
    this.nameless = name ? undefined : { index, id, arguments: written };
    if (!name) return undefined;

    const call = { id, position: this.output.startCall(name, id, written) };
    this.started.push(call);
    if (index !== undefined) this.byIndex.set(index, call);
    return call;
  }
}

function readFragment({ index, id, function: called }: Record<string, unknown>): Fragment {
  const { name, arguments: written } = isObject(called) ? called : {};
  return {
    index: typeof index === 'number' ? index : undefined,
    id: typeof id === 'string' && id ? id : undefined,
    name: typeof name === 'string' ? name : undefined,
    arguments: typeof written === 'string' ? written : isObject(written) ? JSON.stringify(written) : '',
  };
}
