import {
  amount,
  anyText,
  base64,
  blur,
  borderStyle,
  clientData,
  color,
  count,
  finite,
  flag,
  href,
  imageSource,
  key,
  links,
  matching,
  MAX_CELLS,
  name,
  notBlank,
  oneOf,
  onlyTrue,
  options,
  pixels,
  type PropCheck,
  scope,
  size,
  space,
  text,
  wholeNumber,
} from './prop-values.js'
import type { ElementName } from './surfaces.js'

export type PropChecks = Readonly<Record<string, PropCheck>>

export interface ElementRow {
  /** One line for authors. */
  about: string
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

function each<const Name extends string, Value>(
  names: readonly Name[],
  check: PropCheck<Value>,
): Record<Name, PropCheck<Value>> {
  return Object.fromEntries(names.map((prop) => [prop, check])) as Record<Name, PropCheck<Value>>
}

export const OFFSETS = ['top', 'left', 'right', 'bottom'] as const
const SIDES = ['', 'X', 'Y', 'Top', 'Bottom', 'Left', 'Right'] as const

/** What a hover can change on a Box. */
const BOX_LOOK = {
  borderStyle,
  borderColor: color,
  borderDimColor: flag,
  backgroundColor: color,
  ...each(OFFSETS, amount),
}

const TEXT_LOOK = {
  color,
  backgroundColor: color,
  ...each(['dimColor', 'bold', 'italic', 'underline', 'strikethrough', 'inverse'], flag),
}

type ElementRows = Readonly<Record<Exclude<ElementName, 'Shader'>, ElementRow>>

const ROWS = {
  Box: {
    about: 'A flexbox container, which lays out its children in a row unless told otherwise.',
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
      ...each(
        ['gap', 'columnGap', 'rowGap', ...SIDES.flatMap((side) => [`margin${side}`, `padding${side}`] as const)],
        space,
      ),
      ...each(['width', 'height', 'minWidth', 'minHeight'], size),
      position: oneOf('relative', 'absolute'),
      display: oneOf('flex', 'none'),
      overflow: oneOf('visible', 'hidden'),
      overflowX: oneOf('visible', 'scroll'),
      overflowY: oneOf('scroll'),
      mono: flag,
      blur,
      anchor: oneOf('above'),
    },
    hover: { ...BOX_LOOK, scope, display: oneOf('flex') },
    children: 'any',
  },
  Text: {
    about: 'Styled text. It holds strings, other `Text` and `Link`.',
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
    about: 'Calls `onPress` on a click, Enter or its hotkey. Its key is its label, unless it has one.',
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
    about: 'A text field. It calls `onInput` on each edit and `onSubmit` on Enter.',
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
    about: 'A choice among options. It calls `onSelect`.',
    props: { key, options, label: anyText, value: anyText, autoFocus: onlyTrue },
    required: ['key', 'options'],
    callback: 'onSelect',
    hasUniqueKey: true,
  },
  Link: {
    about: 'A hyperlink, which shows its children, else its label, else its address.',
    props: { href, label: anyText },
    required: ['href'],
    children: 'inline',
  },
  Code: {
    about: 'Source code or a diff.',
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
  Markdown: {
    about: 'Markdown text. With `onLinkPress` and a key, the mod handles its links.',
    props: { text: anyText, dimColor: flag, key, pressableLinks: links },
    required: ['text'],
  },
  Progress: {
    about: 'A progress bar. Without a value it shows only that work goes on.',
    props: {
      label: notBlank,
      value: finite,
      max: finite,
      valueText: anyText,
      color,
    },
    required: ['label'],
  },
  Client: {
    about: 'A region that a module of the mod draws by itself, with its own state, keys and timers.',
    props: { key, module: name, props: clientData, width: size, height: size, flexGrow: amount, autoFocus: onlyTrue },
    required: ['key', 'module'],
    hasUniqueKey: true,
  },
  Raster: {
    about: 'A grid of cells, each a code point and two colours, as base64.',
    props: { key, columns: wholeNumber(1, 512), rows: wholeNumber(1, 256), cells: base64 },
    required: ['key', 'columns', 'rows', 'cells'],
    hasUniqueKey: true,
  },
  Image: {
    about: 'A picture. `alt` stands in where a surface shows none.',
    props: { key, source: imageSource, columns: wholeNumber(1, 255), rows: wholeNumber(1, 255), alt: anyText },
    required: ['source', 'columns', 'rows', 'alt'],
    hasUniqueKey: true,
  },
  Svg: {
    about: 'An SVG picture, for the surfaces that are no terminal.',
    props: { source: text(131_072), alt: anyText, width: pixels, height: pixels, isInteractive: flag },
    required: ['source', 'alt'],
  },
} as const satisfies ElementRows

export const ELEMENTS: ElementRows = ROWS
export type ElementTable = typeof ROWS
