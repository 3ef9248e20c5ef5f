/** Helpers for the page. Text only ever goes in as textContent, so none of it can be markup. */
import { undirected } from '../format.js';
import { between, middle, type Vector } from '../geometry.js';
import type { Direction } from '../input/bindings.js';

/** Something that index.html must have. */
export function find(selector: string): HTMLElement;
export function find<T extends HTMLElement>(selector: string, type: new () => T): T;
export function find(selector: string, type = HTMLElement): HTMLElement {
  const found = document.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`index.html has no ${selector}.`);
  return found;
}

export function all(selector: string, within: ParentNode = document): HTMLElement[] {
  return [...within.querySelectorAll<HTMLElement>(selector)];
}

/** Strings become text nodes. */
export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag, className = '', ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** For what a player or a designer wrote, which may run either way. */
export function makeIsolated(text: string, className = ''): HTMLElement {
  return make('bdi', className, undirected(text));
}

export function makeButton(label: string | Node, onClick: () => void): HTMLButtonElement {
  const button = make('button', 'button', label);
  button.addEventListener('click', onClick);
  return button;
}

/** The HUD's buttons act as they go down: there is no click while another finger walks. */
export function onPress(button: HTMLElement, press: (pointerId?: number) => void): void {
  button.addEventListener('pointerdown', (event) => {
    event.preventDefault();
    press(event.pointerId);
  });
  button.addEventListener('touchstart', (event) => event.preventDefault(), { passive: false });
  button.addEventListener('click', ({ detail }) => {
    if (detail === 0) press(); // from a screen reader, with no pointer
  });
}

/** How many children style.css says that an element has room for, on this screen. */
export function roomIn(element: HTMLElement): number {
  return Number(getComputedStyle(element).getPropertyValue('--room'));
}

// These are called on every frame, so they leave the page alone unless something has changed.

export function setText(element: HTMLElement, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

export function setAttribute(element: HTMLElement, name: string, value: string | boolean): void {
  if (element.getAttribute(name) !== String(value)) element.setAttribute(name, String(value));
}

export function setShown(element: HTMLElement, isShown: boolean): void {
  element.toggleAttribute('hidden', !isShown);
}

export function setChildren(parent: HTMLElement, children: HTMLElement[]): void {
  const isSame = parent.children.length === children.length
    && children.every((child, index) => parent.children[index] === child);
  if (!isSame) parent.replaceChildren(...children);
}

/** A change of rows would take the focus from a keyboard or a gamepad, so it is handed on. */
export function refill(list: HTMLElement, rows: HTMLElement[]): void {
  const focused = all('[data-key]', list).find((each) => each === document.activeElement);
  setChildren(list, rows);
  all('[data-key]', list).find(({ dataset }) => dataset.key === focused?.dataset.key)
    ?.focus({ preventScroll: true });
}

/** Fills a ring, from 0 to 1. */
export function setFill(element: HTMLElement, share: number): void {
  element.style.setProperty('--fill', share.toFixed(2));
}

export function moveTo(element: HTMLElement, { x, y }: Vector): void {
  element.style.translate = `${Math.round(x)}px ${Math.round(y)}px`;
}

/** The nearest of `candidates` that lies that way, for arrows and the d-pad. */
export function neighbour(
  from: Element, candidates: HTMLElement[], direction: Direction,
): HTMLElement | undefined {
  const origin = middle(from.getBoundingClientRect());
  const distances = candidates.map((element) => {
    const { x, y } = between(origin, middle(element.getBoundingClientRect()));
    const ahead = { up: -y, down: y, left: -x, right: x }[direction];
    const aside = Math.abs(direction === 'up' || direction === 'down' ? x : y);
    // Left and right keep to their row; up and down go to the next, however far aside.
    const weight = direction === 'up' || direction === 'down' ? 0.05 : 20;
    return { element, ahead, cost: ahead + aside * weight };
  });
  return distances.filter(({ ahead }) => ahead > 8).sort((a, b) => a.cost - b.cost)[0]?.element;
}
