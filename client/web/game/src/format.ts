/** Numbers and names as the player reads them. */

const UNITS = ['', 'K', 'M', 'B', 'T', 'Qa', 'Qi'];

/** Such as 0.13, 4582 or 31.8K. */
export function amount(value: number): string {
  let scaled = value;
  if (scaled < 10_000) return String(Number(scaled.toFixed(scaled < 1 ? 2 : scaled < 100 ? 1 : 0)));
  let unit = 0;
  for (; scaled >= 999.5 && unit + 1 < UNITS.length; unit++) scaled /= 1000;
  return `${Number(scaled.toPrecision(3))}${UNITS[unit] ?? ''}`;
}

/** Such as 31,845, where a rounded number would mislead. */
export function exact(value: number): string {
  return value.toLocaleString('en');
}

/** Such as 4:05, 2 h 30 or 7 days. */
export function duration(seconds: number): string {
  const whole = Math.max(0, Math.ceil(seconds));
  const minutes = Math.floor(whole / 60);
  const pad = (part: number): string => String(part % 60).padStart(2, '0');
  if (minutes < 60) return `${minutes}:${pad(whole)}`;
  if (minutes >= 2 * 1440) return `${Math.round(minutes / 1440)} days`;
  return `${Math.floor(minutes / 60)} h ${pad(minutes)}`;
}

/** "double_earnings" is "Double earnings". */
export function titled(id: string): string {
  return id.replaceAll('_', ' ').replace(/^[a-z]/, (first) => first.toUpperCase());
}

export function weight(grams: number): string {
  return `${(grams / 1000).toFixed(1)} kg`;
}

/** Takes out the controls with which a text could break out of its isolation. */
export function undirected(text: string): string {
  return text.replace(/[\u202a-\u202e\u2066-\u2069]/g, '');
}

/** Keeps a right-to-left name from reordering the sentence round it, as <bdi> does. */
export function isolate(name: string): string {
  return `\u2068${undirected(name)}\u2069`;
}
