/** The same object without its `undefined` fields. */
export function defined<Value extends object>(value: Value): Value {
  return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== undefined)) as Value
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
