import { isAbsolute } from 'node:path'
import { eastAsianWidth } from 'get-east-asian-width'
import { isRecord } from '../../base/equal.js'
import { type Check, matching, must, oneOf, quote, text, wholeNumber } from './checks.js'
import type { UiProps } from './tree.js'

/** A code point, a foreground and a background, each a little-endian u32. */
const CELL_BYTES = 12
const DEFAULT_COLOR = 0x1000000
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Mn}\p{Me}\p{Zl}\p{Zp}]/u
const PNG_SIGNATURE = Buffer.from('\x89PNG\r\n\x1a\n', 'latin1')

export const IMAGE_BYTES_PER_TREE = 2 * 1024 * 1024

export const base64 = must(
  'base64',
  (value) => typeof value === 'string' && value.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(value),
)

/** What is wrong with a Raster's cells for its size, if anything. */
export function cellsProblem(cells: string, columns: number, rows: number): string | undefined {
  const count = columns * rows
  if (Buffer.byteLength(cells, 'base64') !== count * CELL_BYTES) {
    return `cells must be the base64 of ${count} cells of ${CELL_BYTES} bytes`
  }
  const bytes = Buffer.from(cells, 'base64')
  const printable = new Set<number>()
  for (let cell = 0; cell < count; cell++) {
    const at = cell * CELL_BYTES
    const codePoint = bytes.readUInt32LE(at)
    if (!printable.has(codePoint) && !fillsOneCell(codePoint)) {
      return `cell ${cell} holds U+${codePoint.toString(16).toUpperCase()}, which is not printable in one cell`
    }
    printable.add(codePoint)
    if (bytes.readUInt32LE(at + 4) > DEFAULT_COLOR || bytes.readUInt32LE(at + 8) > DEFAULT_COLOR) {
      return `cell ${cell} holds a color that is neither 0xRRGGBB nor 0x1000000 (the default)`
    }
  }
  return undefined
}

function fillsOneCell(codePoint: number): boolean {
  return codePoint <= 0xffff && !UNPRINTABLE.test(String.fromCharCode(codePoint)) && eastAsianWidth(codePoint) === 1
}

const path = text(4096)
const file: Check = (value) => path(value) ?? (isAbsolute(String(value)) ? undefined : 'must be an absolute path')
const generation = must('a number', (value) => value === undefined || Number.isFinite(value))
const side = wholeNumber(1, 4096)
const rawPixels = { format: oneOf('rgba', 'rgb'), width: side, height: side, generation }

function fieldsOf(source: UiProps): Record<string, Check> | undefined {
  if ('png' in source) return { png: base64 }
  if ('rgba' in source) return { rgba: base64, width: wholeNumber(1, 2048), height: wholeNumber(1, 2048) }
  if ('shm' in source) return { shm: matching('a name', /^\/?[\w.-]{1,255}$/), ...rawPixels }
  if (!('file' in source)) return undefined
  return source.format === 'png' ? { file, format: oneOf('png'), generation } : { file, ...rawPixels }
}

export const imageSource: Check = (source) => {
  const fields = isRecord(source) && fieldsOf(source)
  if (!fields) return 'must hold one of png, rgba, file, shm'
  const unknown = Object.keys(source).find((name) => !Object.hasOwn(fields, name))
  if (unknown !== undefined) return `field ${quote(unknown)} is not allowed`
  for (const [name, check] of Object.entries(fields)) {
    const problem = check(source[name])
    if (problem) return `field "${name}" ${problem}`
  }
  if (typeof source.png === 'string' && !startsAsPng(source.png)) return 'does not start as a PNG file does'
  const needed = Number(source.width) * Number(source.height) * 4
  if ('rgba' in source && imageBytes(source) !== needed) return `must decode to width * height * 4 (${needed}) bytes`
  return undefined
}

function startsAsPng(png: string): boolean {
  return PNG_SIGNATURE.equals(Buffer.from(png.slice(0, 12), 'base64').subarray(0, PNG_SIGNATURE.length))
}

/** The bytes that a valid source carries in the tree itself. */
export function imageBytes(source: UiProps): number {
  return Buffer.byteLength(String(source.png ?? source.rgba ?? ''), 'base64')
}
