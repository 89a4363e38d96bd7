import type { Acts, ClientKey } from '../../runtime/contract/ui/drawing.js'
import { stringOf } from './block.js'
import { type Control, optionsOf } from './controls.js'
import { type Edit, edited } from './editing.js'
import { graphemesOf } from './text.js'

/** A key as Clients hear it. `text` is what it types, which for a paste is many characters. */
export interface Keystroke extends ClientKey {
  text?: string
}

/** What the person typed into an Input or picked in a Select, shown in place of its `value`. */
interface Draft extends Edit {
  /** The values that the mod may still draw without meaning to replace the draft, oldest first. */
  echoes: readonly string[]
}

export interface FocusState {
  /** Whether the drawing has the keyboard. */
  isFocused: boolean
  /** The id of the control with the ring. */
  ring?: string | undefined
  /** The highlighted option, while the Select with the ring is open. */
  option?: number | undefined
  drafts: ReadonlyMap<string, Draft>
  /** The rows above the first that shows. */
  scroll: number
  /** Whether scrolling follows the ring, as it does until the person scrolls. */
  followsRing: boolean
}

/** What keys act on. */
export interface Scene {
  controls: readonly Control[]
  /** The rows that show of what scrolls. */
  page: number
  maxScroll: number
}

export type Act = { [Name in 'press' | 'input' | 'select' | 'key']: { name: Name; argument: Acts[Name] } }[
  | 'press'
  | 'input'
  | 'select'
  | 'key']

export interface Step {
  state: FocusState
  act?: Act
  /** The key is the host's. */
  isUnused?: true
}

export const UNFOCUSED: FocusState = { isFocused: false, drafts: new Map(), scroll: 0, followsRing: false }

export function valueOf({ id, props }: Control, state: FocusState): Edit {
  const text = stringOf(props.value)
  return state.drafts.get(id) ?? { text, cursor: text.length }
}

export function focusOn(state: FocusState, control: Control | undefined): FocusState {
  const value = control?.element.type === 'Select' ? valueOf(control, state).text : undefined
  const current = optionsOf(control?.props ?? {}).findIndex((option) => option.value === value)
  const option = value === undefined ? undefined : Math.max(current, 0)
  return { ...state, isFocused: true, ring: control?.id, option, followsRing: true }
}

export function blurred(state: FocusState): FocusState {
  return { ...state, isFocused: false, ring: undefined, option: undefined }
}

/** The state after a new draw. A draft lasts until the mod draws a value of its own, and not just an echo. */
export function redrawn(state: FocusState, before: readonly Control[], controls: readonly Control[]): FocusState {
  const drafts = new Map<string, Draft>()
  for (const { id, props } of controls) {
    const draft = state.drafts.get(id)
    const echo = draft?.echoes.indexOf(stringOf(props.value)) ?? -1
    if (draft && echo >= 0) drafts.set(id, { ...draft, echoes: draft.echoes.slice(echo) })
  }
  const next = { ...state, drafts }
  if (!state.isFocused) return next
  const ringed = controls.find(({ id }) => id === state.ring)
  if (ringed) return { ...next, option: state.option && Math.min(state.option, optionsOf(ringed.props).length - 1) }
  // The ring does not pass to a neighbour, where a second Enter would press what the person never chose.
  const known = new Set(before.map(({ id }) => id))
  return focusOn(
    next,
    controls.find(({ id, props }) => props.autoFocus && !known.has(id)),
  )
}

/** Scrolls as little as it takes to show the rows of the ring, which are counted from the top of what scrolls. */
export function scrolled(
  state: FocusState,
  scene: Omit<Scene, 'controls'>,
  ring?: { top: number; rows: number },
): FocusState {
  let { scroll } = state
  if (ring && state.followsRing) scroll = Math.min(Math.max(scroll, ring.top + ring.rows - scene.page), ring.top)
  return { ...state, scroll: Math.max(Math.min(scroll, scene.maxScroll), 0) }
}

export function step(state: FocusState, key: Keystroke, scene: Scene): Step {
  if (!state.isFocused || (key.ctrl && key.key === 'c')) return { state, isUnused: true }
  if (key.key === 'escape') return { state: blurred(state) }
  if (key.key === 'tab') return moveRing(state, scene, key.shift ? -1 : 1)
  const control = scene.controls.find(({ id }) => id === state.ring)
  const own = control && CONTROL_KEYS[control.element.type]?.({ ...state, followsRing: true }, key, control)
  return own ?? drawingKey(state, key, scene)
}

function moveRing(state: FocusState, { controls }: Scene, by: 1 | -1): Step {
  const at = controls.findIndex(({ id }) => id === state.ring)
  return { state: focusOn(state, controls.at(at < 0 && by < 0 ? -1 : (at + by) % controls.length)) }
}

function drawingKey(state: FocusState, key: Keystroke, scene: Scene): Step {
  if (key.ctrl || key.meta) return { state, isUnused: true }
  const { page, maxScroll, controls } = scene
  const rows = new Map(
    Object.entries({ up: -1, down: 1, pageup: -page, pagedown: page, home: -Infinity, end: Infinity }),
  ).get(key.key)
  if (maxScroll === 0 && (key.key === 'up' || key.key === 'down'))
    return moveRing(state, scene, key.key === 'up' ? -1 : 1)
  if (rows !== undefined)
    return { state: scrolled({ ...state, scroll: state.scroll + rows, followsRing: false }, scene) }
  if (key.text === undefined) return { state, isUnused: true }

  const bound = controls.filter(({ props }) => props.hotkey === key.key)
  const button = bound.at(-1)
  // Text that is no hotkey was meant for the prompt. So was a hotkey that two plugins claim.
  if (!button || bound.some(({ target }) => target.plugin !== button.target.plugin)) {
    return { state: blurred(state), isUnused: true }
  }
  return { state, act: { name: 'press', argument: button.target } }
}

function withDraft(state: FocusState, { id, props }: Control, edit: Edit | undefined): FocusState {
  const drafts = new Map(state.drafts)
  const echoes = drafts.get(id)?.echoes ?? [stringOf(props.value)]
  // A mod that draws no value echoes nothing.
  const isAwaited = edit && props.value !== undefined && edit.text !== echoes.at(-1)
  if (edit) drafts.set(id, { ...edit, echoes: isAwaited ? [...echoes, edit.text] : echoes })
  else drafts.delete(id)
  return { ...state, drafts }
}

/** What a control does with a key while it has the ring. Undefined leaves the key to the drawing. */
const CONTROL_KEYS: Partial<Record<string, (state: FocusState, key: Keystroke, control: Control) => Step | undefined>> =
  {
    Button(state, { key }, { target }) {
      return key === 'return' ? { state, act: { name: 'press', argument: target } } : undefined
    },
    Input(state, key, control) {
      const { target, props } = control
      const value = valueOf(control, state)
      const isMultiline = Number(props.rows) > 1
      if (key.key === 'return' && !(isMultiline && (key.shift || key.meta))) {
        const argument = { ...target, text: value.text, kind: 'submit' as const }
        return { state: withDraft(state, control, undefined), act: { name: 'input', argument } }
      }
      const text = key.key === 'return' ? '\n' : isMultiline ? key.text : key.text?.replaceAll('\n', ' ')
      const edit = edited(value, key, text)
      if (!edit) return undefined
      const next = withDraft(state, control, edit)
      if (edit.text === value.text) return { state: next }
      return { state: next, act: { name: 'input', argument: { ...target, text: edit.text, kind: 'change' } } }
    },
    Select(state, { key, text }, control) {
      const options = optionsOf(control.props)
      const at = state.option
      if (at === undefined) return key === 'return' ? { state: focusOn(state, control) } : undefined
      if (key === 'return') {
        const value = options[at]?.value ?? ''
        const next = { ...withDraft(state, control, { text: value, cursor: 0 }), option: undefined }
        return { state: next, act: { name: 'select', argument: { ...control.target, value } } }
      }
      if (key === 'up' || key === 'down') {
        return { state: { ...state, option: (at + (key === 'up' ? options.length - 1 : 1)) % options.length } }
      }
      if (text === undefined) return undefined
      const fits = options.map(({ value, label = value }) => label.toLowerCase().startsWith(text.toLowerCase()))
      const option = [fits.indexOf(true, at + 1), fits.indexOf(true)].find((index) => index >= 0) ?? at
      return { state: { ...state, option } }
    },
    Client(state, { text, ...key }, { target }) {
      // A Client hears keys, and a paste is none.
      if (text && graphemesOf(text).length > 1) return { state }
      return { state, act: { name: 'key', argument: { ...key, in: target.key, plugin: target.plugin } } }
    },
  }
