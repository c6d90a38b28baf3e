import { CloseButton } from '@mantine/core';
import { IconFile } from '@tabler/icons-react';
import classes from './conversation.module.css';
import type { FileNote } from './types.js';

// A request may have 5 MiB, and base64 adds a third.
export const MAX_FILE_MEGABYTES = 3.5;

export function inline(file: File): Promise<{ name: string; type: string; data: string }> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.onload = () =>
      resolve({ name: file.name, type: file.type, data: (reader.result as string).split(',').at(-1) ?? '' });
    reader.readAsDataURL(file);
  });
}

const sizeOf = (bytes: number) =>
  bytes < 1024 ** 2 ? `${Math.ceil(bytes / 1024)} KB` : `${(bytes / 1024 ** 2).toFixed(1)} MB`;

export function Attachments({ files = [], onRemove }: { files?: FileNote[]; onRemove?: (index: number) => void }) {
  if (files.length === 0) return null;
  return (
    <ul className={classes.files} aria-label="Files">
      {files.map(({ name, size, url }, index) => (
        <li key={index}>
          <IconFile size={16} aria-hidden />
          {url ? (
            <a href={url} download={name} target="_blank" rel="noreferrer">
              {name}
            </a>
          ) : (
            <b>{name}</b>
          )}
          {size !== undefined && <small>{sizeOf(size)}</small>}
          {onRemove && <CloseButton size="sm" mr={-4} aria-label={`Remove ${name}`} onClick={() => onRemove(index)} />}
        </li>
      ))}
    </ul>
  );
}
