import { IconSparkles } from '@tabler/icons-react';
import { look } from './api.js';
import classes from './shell.module.css';

export function BrandMark({ size }: { size: number }) {
  const { icon } = look;
  const isImage = icon && /^(https?:|data:|\/)/i.test(icon);
  return (
    <span className={classes.mark} data-own={icon ? true : undefined} style={{ fontSize: size }} aria-hidden>
      {isImage ? <img src={icon} alt="" /> : <span>{icon || <IconSparkles size="1em" stroke={1.75} />}</span>}
    </span>
  );
}
