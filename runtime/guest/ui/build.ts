import { textOf } from '../../contract/ui/find.js'
import type { ElementName } from '../../contract/ui/surfaces.js'
import type { UiElement, UiNode, UiProps } from '../../contract/ui/tree.js'
import { CALLBACKS, newPress } from './callbacks.js'

// A constructor throws only for what it needs to shape its element. The rest is checked outside the realm.

type Build = (given: UiProps, children: UiNode[]) => UiElement
type Expectation = readonly [what: string, holds: (value: unknown) => boolean]

const { freeze } = Object
const UNSTAMPED = freeze({ plugin: '' })

const isString = (value: unknown): value is string => typeof value === 'string'
const STRING: Expectation = ['a string', isString]
const KEY: Expectation = ['a string that is not empty', (value) => isString(value) && value !== '']
const TRUE: Expectation = ['true', (value) => value === true]
const NUMBER: Expectation = ['a number', (value) => typeof value === 'number']
const ANY: Expectation = ['a value', () => true]
const OPTIONS: Expectation = [
  'a list of at least one { value, label? }',
  (value) => Array.isArray(value) && value.length > 0 && value.every((option) => isString(option?.value)),
]

function fail(type: string, problem: string): never {
  throw new Error(`JSX element <${type}> ${problem}`)
}

/** The listed props that were given, in the order of the list. Any other is left out. */
function pick(type: string, given: UiProps, needs: Record<string, Expectation>, takes: typeof needs): UiProps {
  const props: UiProps = {}
  for (const name in needs) {
    const [what, holds] = needs[name] as Expectation
    const value = given[name]
    if (value === undefined || !holds(value)) fail(type, `needs ${name === 'key' ? 'a key' : name}: ${what}`)
    props[name] = value
  }
  for (const name in takes) {
    if (given[name] === undefined) continue
    const [what, holds] = takes[name] as Expectation
    if (!holds(given[name])) fail(type, `prop ${name} is ${what} or absent`)
    props[name] = given[name]
  }
  return props
}

function finish(element: UiElement, props: UiProps | undefined, children: UiNode[], hover?: unknown): UiElement {
  if (props) element.props = freeze(props)
  if (hover !== undefined && hover !== null) element.hover = hover as UiProps
  if (children.length > 0) element.children = freeze(children) as UiNode[]
  return freeze(element)
}

/** Without its first callback an element gets no `press`, and the tree that holds it is refused. */
function withCallbacks(type: ElementName, given: UiProps): UiElement {
  const names = CALLBACKS[type]
  if (!names || typeof given[names[0]] !== 'function') return { type }
  const element: UiElement & UiProps = { type, press: newPress() }
  for (const name of names) if (typeof given[name] === 'function') element[name] = given[name]
  return element
}

/** Box and Text hand on every prop, so that a misspelt one is reported by name. */
function styled(type: 'Box' | 'Text'): Build {
  return (given, children) => {
    let props: UiProps | undefined
    const names = Object.keys(given)
    for (let i = 0; i < names.length; i++) {
      const name = names[i]!
      const value = given[name]
      if (value === undefined || value === null || name === 'children' || name === 'hover') continue
      if (name !== 'key') (props ??= {})[name] = value
      else if (type === 'Box' && (isString(value) || typeof value === 'number')) (props ??= {}).key = String(value)
    }
    return finish({ type }, props, children, given.hover)
  }
}

interface LeafRow {
  needs: Record<string, Expectation>
  takes?: Record<string, Expectation>
  stamp?: 'client' | 'raster' | 'image'
  tidy?(props: UiProps, given: UiProps): void
}

function leaf(type: ElementName, { needs, takes = {}, stamp, tidy }: LeafRow): Build {
  return (given, children) => {
    const props = pick(type, given, needs, takes)
    if (children.length > 0) fail(type, 'is a leaf: it takes no children')
    tidy?.(props, given)
    const element = withCallbacks(type, given)
    if (stamp) element[stamp] = UNSTAMPED
    return finish(element, props, children)
  }
}

const HOTKEY = /^[!-@[-~]$/
const CARD_ELEMENTS: readonly unknown[] = ['Text', 'Box', 'Image', 'Svg']
const BUTTON_TAKES: Record<string, Expectation> = {
  hotkey: ['one digit, lowercase letter or ASCII punctuation mark', (value) => isString(value) && HOTKEY.test(value)],
  action: STRING,
  plain: TRUE,
  dimColor: ANY,
  variant: ['"primary", "secondary"', (value) => value === 'primary' || value === 'secondary'],
  role: ['"dismiss"', (value) => value === 'dismiss'],
  autoFocus: TRUE,
}

const button: Build = (given, children) => {
  const stray = children.find((child) => !isString(child) && !CARD_ELEMENTS.includes(child.type))
  if (stray) fail('Button', 'holds only strings, Text, Box, Image and Svg')
  const isLabelChild = given.label === undefined && children.length === 1 && isString(children[0])
  const named = isLabelChild ? children[0] : given.label
  const label = named ?? (children.length > 0 ? children.map(textOf).join('') : undefined)
  if (!isString(label)) fail('Button', 'needs a label: the label prop, or children')
  const props = pick('Button', { ...given, key: given.key ?? named, label }, { key: KEY, label: STRING }, BUTTON_TAKES)
  return finish(withCallbacks('Button', given), props, isLabelChild ? [] : children, given.hover)
}

export const BUILDERS: Readonly<Record<ElementName, Build>> = {
  Box: styled('Box'),
  Text: styled('Text'),
  Button: button,
  Input: leaf('Input', {
    needs: { key: KEY },
    takes: {
      label: STRING,
      placeholder: STRING,
      value: STRING,
      submitLabel: STRING,
      autoFocus: TRUE,
      rows: ['a whole number from 1', (value) => Number.isInteger(value) && Number(value) >= 1],
    },
  }),
  Select: leaf('Select', {
    needs: { key: KEY, options: OPTIONS },
    takes: { label: STRING, value: STRING, autoFocus: TRUE },
    tidy(props) {
      const options = props.options as UiProps[]
      props.options = options.map((option) => pick('Select', option, { value: STRING }, { label: STRING }))
    },
  }),
  Link: (given, children) =>
    finish({ type: 'Link' }, pick('Link', given, { href: STRING }, { label: STRING }), children),
  Code: leaf('Code', {
    needs: { source: STRING },
    takes: { language: ANY, path: ANY, startLine: ANY, format: ANY, wrap: ANY },
  }),
  Markdown: leaf('Markdown', {
    needs: { text: STRING },
    takes: { key: KEY, dimColor: ANY, pressableLinks: ANY },
    tidy(props, given) {
      if (given.onLinkPress && !props.key) fail('Markdown', 'with onLinkPress needs a key')
    },
  }),
  Progress: leaf('Progress', { needs: { label: STRING }, takes: { value: ANY, max: ANY, valueText: ANY, color: ANY } }),
  Client: leaf('Client', {
    needs: { key: KEY, module: STRING },
    takes: { props: ANY, width: ANY, height: ANY, flexGrow: ANY, autoFocus: TRUE },
    stamp: 'client',
  }),
  Raster: leaf('Raster', { needs: { key: KEY, columns: NUMBER, rows: NUMBER, cells: STRING }, stamp: 'raster' }),
  Image: leaf('Image', {
    needs: { source: ANY, columns: NUMBER, rows: NUMBER, alt: STRING },
    takes: { key: KEY },
    stamp: 'image',
  }),
  Svg: leaf('Svg', { needs: { source: STRING, alt: STRING }, takes: { width: ANY, height: ANY, isInteractive: ANY } }),
  Shader: (given, children) =>
    finish({ type: 'Shader' }, pick('Shader', given, { module: STRING }, { values: ANY }), children),
}
