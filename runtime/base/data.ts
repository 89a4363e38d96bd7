/** A copy with the fields that pass `test`. Going through `Object.entries` takes five times as long. */
export function fieldsWhere<Value extends object>(
  value: Value,
  test: (name: string, field: unknown) => boolean,
): Value {
  let kept: Record<string, unknown> = {}
  for (const name of Object.keys(value)) {
    const field = value[name as keyof Value]
    if (!test(name, field)) continue
    if (name === '__proto__') kept = { ...kept, [name]: field }
    else kept[name] = field
  }
  return kept as Value
}

/** The same object without its `undefined` fields. */
export function defined<Value extends object>(value: Value): Value {
  return fieldsWhere(value, (_, field) => field !== undefined)
}

/** `{ ...base, ...more }`. Node 20 builds new hidden classes each time that fields follow a spread, which takes 2 µs. */
export function merged<Base extends object, More extends object>(
  base: Base,
  more: More,
): Omit<Base, keyof More> & More {
  const isAssignable = !Object.hasOwn(base, '__proto__') && !Object.hasOwn(more, '__proto__')
  return isAssignable ? Object.assign({}, base, more) : { ...base, ...more }
}

/** JSON, with a BigInt as its digits. Throws on a cycle. */
export function toJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, undefined, indent) ?? 'null'
  } catch {
    // A replacer makes it several times slower.
    return JSON.stringify(value, (_, item: unknown) => (typeof item === 'bigint' ? String(item) : item), indent)
  }
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

export function joinLines(lines: readonly (string | undefined)[]): string | undefined {
  return lines.filter(Boolean).join('\n') || undefined
}

/** Text for the model that can neither close nor forge a tag. */
export function escapeContext(text: string): string {
  return text.replaceAll('<', '&lt;').replaceAll('>', '&gt;')
}

/** Cuts between characters, never inside a surrogate pair. */
export function cut(text: string, chars: number): string {
  return text.length <= chars ? text : text.slice(0, chars).replace(/[\uD800-\uDBFF]$/, '')
}

/** A message without the middle of what it quotes, so that both its subject and its reason stay. */
export function abridged(message: string): string {
  if (message.length <= 1200) return message
  return `${cut(message, 600)}…${message.slice(-500).replace(/^[\uDC00-\uDFFF]/, '')}`
}

/** Cut, with an ellipsis where something is left out. */
export function shortened(text: string, chars: number): string {
  return text.length > chars ? `${cut(text, chars)}…` : text
}

/** "1 file", "2 files". */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`
}
