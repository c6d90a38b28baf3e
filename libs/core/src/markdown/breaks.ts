const FENCE = /^\s*(`{3,}|~{3,})/;

/** Where Markdown can be cut into two that each read as before: the offsets of blocks that follow an empty line. */
export function scanBreaks(markdown: string): { breaks: number[]; endsInCode: boolean } {
  const breaks: number[] = [];
  let fence: string | undefined;
  let offset = 0;
  let followsGap = false;
  for (const line of markdown.split('\n')) {
    if (followsGap && !fence && /^\S/.test(line)) breaks.push(offset);
    const mark = FENCE.exec(line)?.[1];
    if (mark && !fence) fence = mark;
    else if (fence && mark?.startsWith(fence) && line.trim() === mark) fence = undefined;
    followsGap = offset > 0 && line.trim() === '';
    offset += line.length + 1;
  }
  return { breaks, endsInCode: fence !== undefined };
}
