import { setText } from './dom.js';

/** A page on plain http has no clipboard, only the old way to copy a selection. */
async function copy(field: HTMLInputElement): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(field.value);
    return true;
  } catch {
    field.select();
    // eslint-disable-next-line @typescript-eslint/no-deprecated
    return document.execCommand('copy');
  }
}

/** Makes a button copy a field, and say for a moment how that went. */
export function copyOnClick(button: HTMLElement, field: HTMLInputElement): void {
  const label = button.textContent;
  button.addEventListener('click', () => {
    void copy(field).then((isCopied) => {
      setText(button, isCopied ? 'Copied' : 'Copy it by hand');
      setTimeout(() => setText(button, label), 3000);
    });
  });
}
