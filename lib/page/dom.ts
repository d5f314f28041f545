import { printable } from '../output/text.js'

export function byId<Found extends HTMLElement = HTMLElement>(id: string): Found {
  return document.getElementById(id) as Found
}

/** Strings become text nodes, so a name from the trace is never read as markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag)
  if (className) made.className = className
  made.append(...children.map(child => (typeof child === 'string' ? printable(child) : child)))
  return made
}

export function button(className: string, onClick: () => void, ...children: (Node | string)[]): HTMLButtonElement {
  const made = element('button', className, ...children)
  made.addEventListener('click', onClick)
  return made
}

/** An empty element that is only there to be seen, such as a swatch of colour. */
export function styled(className: string, style: Partial<CSSStyleDeclaration>): HTMLElement {
  const made = element('span', className)
  Object.assign(made.style, style)
  return made
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1)
}

/** "holder (309) ran" gives "holder" and " (309) ran". A text that names no thread is all in the first part. */
export function splitAtId(text: string): [name: string, rest: string] {
  const rest = / \(\d+\)[a-zA-Z ]*$/.exec(text)?.[0] ?? ''
  return [text.slice(0, text.length - rest.length), rest]
}
