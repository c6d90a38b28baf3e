import { useCallback, useEffect, useRef, useState } from 'react';

const NEAR_PX = 48;

const isAtBottom = ({ scrollTop, scrollHeight, clientHeight }: Element) =>
  scrollHeight - scrollTop - clientHeight < NEAR_PX;

/** Keeps the newest text in view, unless the reader has scrolled away from it. */
export function useFollowBottom() {
  const viewport = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  const lastTop = useRef(0);
  const [isAway, setIsAway] = useState(false);

  const toBottom = useCallback(() => {
    follows.current = true;
    viewport.current?.scrollTo({ top: viewport.current.scrollHeight });
  }, []);

  useEffect(() => {
    const observer = new ResizeObserver(() => {
      follows.current ||= viewport.current !== null && isAtBottom(viewport.current);
      if (follows.current) toBottom();
      setIsAway(!follows.current);
    });
    for (const element of [viewport.current, content.current]) if (element) observer.observe(element);
    return () => observer.disconnect();
  }, [toBottom]);

  function onScroll({ currentTarget }: React.UIEvent) {
    const { scrollTop } = currentTarget;
    // Text that grew since our own scroll also leaves a gap, so only a move upwards counts as leaving.
    if (isAtBottom(currentTarget)) follows.current = true;
    else if (scrollTop < lastTop.current) follows.current = false;
    lastTop.current = scrollTop;
    setIsAway(!follows.current);
  }

  /** What a reader unfolds must not be scrolled away from them. */
  function onClick({ target }: React.MouseEvent) {
    if ((target as Element).closest('summary')) follows.current = false;
  }

  return { viewport, content, onScroll, onClick, isAway, toBottom };
}
