import {
  anyText,
  type Check,
  clientData,
  flag,
  isRecord,
  isWithin,
  matching,
  must,
  oneOf,
  onlyTrue,
  quote,
  text,
  wholeNumber,
} from './checks.js'
import { base64, imageSource } from './pictures.js'
import type { ElementName } from './surfaces.js'

export type PropChecks = Readonly<Record<string, Check>>

export interface ElementRow {
  props: PropChecks
  required?: readonly string[]
  hover?: PropChecks
  /** What it may hold. A leaf has none; a `card` is what a Button can show. */
  children?: 'any' | 'inline' | 'card'
  /** The callback that it cannot do without. */
  callback?: string
  /** Whether one plugin's keys must differ among the elements of this kind. */
  hasUniqueKey?: true
}

const MAX_CELLS = 10_000
const STEPS: readonly unknown[] = ['xs', 'sm', 'md', 'lg', 'xl']

const anything: Check = () => undefined
const finite = must('a finite number', Number.isFinite)
const amount = must(`a number within ${MAX_CELLS}`, (value) => isWithin(value, -MAX_CELLS, MAX_CELLS))
const space = must(
  `a number within ${MAX_CELLS}, or one of ${STEPS.join(', ')}`,
  (value) => isWithin(value, -MAX_CELLS, MAX_CELLS) || STEPS.includes(value),
)
const size = must(
  `a number from 0 to ${MAX_CELLS} or a percentage`,
  (value) => isWithin(value, 0, MAX_CELLS) || (typeof value === 'string' && /^\d{1,3}%$/.test(value)),
)
const pixels = must('a positive number', (value) => isWithin(value, Number.MIN_VALUE, Number.MAX_VALUE))
const count = wholeNumber(1, Number.MAX_SAFE_INTEGER)
const color = matching('a color (a theme key, a name, or hex)', /^[\w#(),.% -]{1,64}$/)
const name = text(10_000)
const href = text(2048)
const key: Check = (value) => (value === '' ? 'must not be empty' : name(value))
const scope: Check = (value) => (value === '' ? 'must not be empty' : text(64)(value))

const options: Check = (value) => {
  if (!Array.isArray(value) || value.length === 0) return 'must list at least one option'
  const seen = new Set<unknown>()
  for (const option of value as unknown[]) {
    if (!isRecord(option)) return 'must list objects { value, label? }'
    const problem = name(option.value) ?? anyText(option.label ?? '')
    if (problem) return `lists an option whose value or label ${problem}`
    if (seen.has(option.value)) return `lists the value ${quote(String(option.value))} twice`
    seen.add(option.value)
  }
  return undefined
}

const links = must(
  'a list of at most 256 hrefs',
  (value) => Array.isArray(value) && value.length <= 256 && value.every((link) => !href(link)),
)

function each(names: readonly string[], check: Check): PropChecks {
  return Object.fromEntries(names.map((prop) => [prop, check]))
}

export const OFFSETS = ['top', 'left', 'right', 'bottom']
const SIDES = ['', 'X', 'Y', 'Top', 'Bottom', 'Left', 'Right']

/** What a hover can change on a Box. A `borderStyle` that names no style is taken out later, not refused. */
const BOX_LOOK: PropChecks = {
  borderStyle: anything,
  borderColor: color,
  borderDimColor: flag,
  backgroundColor: color,
  ...each(OFFSETS, amount),
}

const TEXT_LOOK: PropChecks = {
  color,
  backgroundColor: color,
  ...each(['dimColor', 'bold', 'italic', 'underline', 'strikethrough', 'inverse'], flag),
}

export const ELEMENTS: Readonly<Record<Exclude<ElementName, 'Shader'>, ElementRow>> = {
  Box: {
    props: {
      ...BOX_LOOK,
      key: name,
      flexDirection: oneOf('row', 'column', 'row-reverse', 'column-reverse'),
      flexGrow: amount,
      flexShrink: amount,
      flexWrap: oneOf('nowrap', 'wrap', 'wrap-reverse'),
      alignItems: oneOf('flex-start', 'center', 'flex-end', 'stretch'),
      alignSelf: oneOf('flex-start', 'center', 'flex-end', 'auto'),
      justifyContent: oneOf('flex-start', 'center', 'flex-end', 'space-between', 'space-around', 'space-evenly'),
      ...each(['gap', 'columnGap', 'rowGap', ...SIDES.flatMap((side) => [`margin${side}`, `padding${side}`])], space),
      ...each(['width', 'height', 'minWidth', 'minHeight'], size),
      position: oneOf('relative', 'absolute'),
      display: oneOf('flex', 'none'),
      overflow: oneOf('visible', 'hidden'),
      overflowX: oneOf('visible', 'scroll'),
      overflowY: oneOf('scroll'),
      mono: flag,
      blur: must('a number from 0 to 4', (value) => isWithin(value, 0, 4)),
      anchor: oneOf('above'),
    },
    hover: { ...BOX_LOOK, scope, display: oneOf('flex') },
    children: 'any',
  },
  Text: {
    props: {
      ...TEXT_LOOK,
      wrap: oneOf('wrap', 'end', 'middle', 'truncate', 'truncate-start', 'truncate-middle', 'truncate-end', 'clip'),
      size: oneOf('caption', 'footnote', 'body', 'heading', 'title'),
      weight: oneOf('regular', 'medium', 'semibold', 'bold'),
      mono: flag,
      tabular: flag,
      dir: oneOf('ltr', 'rtl'),
      maxLines: wholeNumber(1, MAX_CELLS),
    },
    hover: { ...TEXT_LOOK, scope },
    children: 'inline',
  },
  Button: {
    props: {
      key: anyText,
      label: anyText,
      hotkey: matching('one digit, lowercase letter or ASCII punctuation mark', /^[!-@[-~]$/),
      // Which actions exist is the host's to know.
      action: matching('a keybinding action, such as app:toggleTodos', /^\w+:[\w:-]+$/),
      plain: onlyTrue,
      dimColor: flag,
      variant: oneOf('primary', 'secondary'),
      role: oneOf('dismiss'),
      autoFocus: onlyTrue,
    },
    required: ['key', 'label'],
    hover: { ...TEXT_LOOK, scope },
    children: 'card',
    callback: 'onPress',
  },
  Input: {
    props: {
      ...each(['label', 'placeholder', 'value', 'submitLabel'], anyText),
      key,
      autoFocus: onlyTrue,
      rows: count,
    },
    required: ['key'],
    callback: 'onSubmit',
    hasUniqueKey: true,
  },
  Select: {
    props: { key, options, label: anyText, value: anyText, autoFocus: onlyTrue },
    required: ['key', 'options'],
    callback: 'onSelect',
    hasUniqueKey: true,
  },
  Link: { props: { href, label: anyText }, required: ['href'], children: 'inline' },
  Code: {
    props: {
      source: anyText,
      language: name,
      path: name,
      startLine: count,
      format: oneOf('source', 'diff'),
      wrap: oneOf('wrap', 'truncate-end'),
    },
    required: ['source'],
  },
  Markdown: { props: { text: anyText, dimColor: flag, key, pressableLinks: links }, required: ['text'] },
  Progress: {
    props: {
      label: (value) => anyText(value) ?? (String(value).trim() ? undefined : 'must not be blank'),
      value: finite,
      max: finite,
      valueText: anyText,
      color,
    },
    required: ['label'],
  },
  Client: {
    props: { key, module: name, props: clientData, width: size, height: size, flexGrow: amount, autoFocus: onlyTrue },
    required: ['key', 'module'],
    hasUniqueKey: true,
  },
  Raster: {
    props: { key, columns: wholeNumber(1, 512), rows: wholeNumber(1, 256), cells: base64 },
    required: ['key', 'columns', 'rows', 'cells'],
    hasUniqueKey: true,
  },
  Image: {
    props: { key, source: imageSource, columns: wholeNumber(1, 255), rows: wholeNumber(1, 255), alt: anyText },
    required: ['source', 'columns', 'rows', 'alt'],
    hasUniqueKey: true,
  },
  Svg: {
    props: { source: text(131_072), alt: anyText, width: pixels, height: pixels, isInteractive: flag },
    required: ['source', 'alt'],
  },
}
