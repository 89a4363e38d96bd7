import { findNodeAtLocation, type JSONPath, parseTree, visit } from 'jsonc-parser'

/** A JSON text without one entry. The library's own removal takes the comments around the entry with it. */
export function withoutEntry(text: string, path: JSONPath): string {
  const value = findNodeAtLocation(parseTree(text)!, path)!
  const entry = value.parent!.type === 'property' ? value.parent! : value
  const [start, end] = [entry.offset, entry.offset + entry.length]
  const commas: number[] = []
  const comments: { offset: number; text: string }[] = []
  visit(text, {
    onSeparator: (sign, offset) => void (sign === ',' && commas.push(offset)),
    onComment: (offset, length) => void comments.push({ offset, text: text.slice(offset, offset + length) }),
  })

  const { offset: opening, length } = entry.parent!
  const comma =
    commas.find((offset) => offset >= end && offset < opening + length) ??
    commas.findLast((offset) => offset < start && offset > opening)
  const [before, after] = [text.slice(0, start), text.slice(end)]
  const withoutComma = (part: string, offset: number): string =>
    comma !== undefined && comma >= offset && comma < offset + part.length
      ? part.slice(0, comma - offset) + part.slice(comma - offset + 1)
      : part
  const [head, tail] = [withoutComma(before, 0), withoutComma(after, end)]
  const lineEnd = text.includes('\r\n') ? '\r\n' : '\n'
  const inner = comments.filter(({ offset }) => offset > start && offset < end).map(({ text }) => text + lineEnd)
  const endsLine = inner.length === 0 && /^\r?\n/.test(tail)
  return (endsLine ? head.trimEnd() : head) + inner.join('') + tail
}
