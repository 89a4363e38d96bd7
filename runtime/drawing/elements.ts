import { messageOf, ModError } from '../base/errors.js'
import { Frame } from '../chain/frame.js'
import type { RaisedEvent } from '../chain/link.js'
import { type Fields, Refusal } from '../contract/rows/row.js'
import { eventRow } from '../contract/table.js'
import type { Acts, ElementTarget } from '../contract/ui/drawing.js'
import { walk } from '../contract/ui/find.js'
import type { UiElement, UiProps } from '../contract/ui/tree.js'
import type { CallbackCall } from '../wire/drawing-messages.js'
import type { ClientElement } from './client.js'
import type { MountedSite } from './mounted-site.js'

export type ElementAct = 'press' | 'input' | 'select'

/** What one act on an element comes to. */
interface Gesture {
  act: ElementAct
  type: UiElement['type']
  target: ElementTarget
  /** The event's fields besides the address. */
  fields: Fields
  /** Whether the element offers what was chosen. If not, nothing is raised. */
  isOffered?(props: UiProps): boolean
  /** The callback, for the event as the chain left it. */
  callOf(e: Fields): Omit<CallbackCall, 'handle'>
}

const GESTURES: { [Act in ElementAct]: (argument: Acts[Act]) => Gesture } = {
  press: ({ link, ...target }) =>
    link
      ? {
          act: 'press',
          type: 'Markdown',
          target,
          fields: { link },
          isOffered: ({ pressableLinks }) => (pressableLinks as string[] | undefined)?.includes(link.href) ?? true,
          callOf: (e) => ({ name: 'onLinkPress', args: [e.link, e] }),
        }
      : { act: 'press', type: 'Button', target, fields: {}, callOf: (e) => ({ name: 'onPress', args: [e] }) },
  input: ({ text, kind = 'submit', ...target }) => ({
    act: 'input',
    type: 'Input',
    target,
    fields: { kind, value: text },
    callOf: (e) => ({ name: kind === 'submit' ? 'onSubmit' : 'onInput', args: [e.value, e] }),
  }),
  select: ({ value, ...target }) => ({
    act: 'select',
    type: 'Select',
    target,
    fields: { value },
    isOffered: ({ options }) => (options as UiProps[]).some((option) => option.value === value),
    callOf: (e) => ({ name: 'onSelect', args: [e.value, e] }),
  }),
}

export function gestureOf<Act extends ElementAct>(act: Act, argument: Acts[Act]): Gesture {
  return GESTURES[act](argument)
}

interface Found {
  element: UiElement
  client: ClientElement | undefined
}

/** The elements that a gesture could mean. Those of the tree itself hide those of its Clients. */
export function elementsFor(instance: MountedSite, { type, target }: Gesture): Found[] {
  const found: Found[] = []
  const search = (tree: UiElement, client?: ClientElement): void =>
    walk(tree, (element) => {
      const { press, props } = element
      if (!press || element.type !== type || props?.key !== target.key) return
      if ((target.plugin ?? press.plugin) === press.plugin && (target.handle ?? press.handle) === press.handle)
        found.push({ element, client })
    })
  if (target.in === undefined) search(instance.tree)
  if (found.length > 0) return found
  for (const client of instance.clients)
    if ((target.in ?? client.view.key) === client.view.key) search(client.view.tree, client)
  return found
}

export function describeTarget({ type, target: { plugin, key } }: Gesture): string {
  return `${type}${plugin === undefined ? '' : ` of ${plugin}`} keyed "${key}"`
}

/** Raises the gesture's event, whose core runs the element's callback in its owner's realm. */
export async function perform(instance: MountedSite, gesture: Gesture): Promise<unknown> {
  const {
    drawings,
    site: { surface, component, requestId },
  } = instance
  const { element, client } = onlyElement(instance, gesture)
  if (gesture.isOffered?.(element.props!) === false) return undefined

  const pass = instance.pass!
  const { plugin, handle } = element.press!
  const { key } = gesture.target
  const event = `ui.${gesture.act}`
  const holder = pass.leasesOf(plugin)

  async function core(e: Fields, _descent: unknown, dispatch: RaisedEvent): Promise<unknown> {
    const call = { handle, ...gesture.callOf(e) }
    if (client) await client.hear({ kind: 'callback', type: element.type, key, ...call })
    else if (!holder) throw new Refusal('the element is left from an earlier drawing, whose callbacks are gone')
    else
      await holder.plugin.ask(
        'ui.callback',
        { ...call, among: holder.among },
        new Frame(dispatch.setting.limits.hookMs, dispatch),
      )
    return eventRow(event)!.neutral!(e)
  }

  pass.hold()
  try {
    const input = { plugin, element: key, component, requestId, surface, ...gesture.fields }
    return await drawings.engine.raiseAsRoot(event, input, { root: drawings.newRoot(false), core })
  } catch (error) {
    if (error instanceof ModError) throw error
    const message = drawings.engine.mask(`the callback of ${element.type} "${key}" failed: ${messageOf(error)}`)
    throw new ModError('CALLBACK_FAILED', { plugin, at: holder?.plugin.locate(error).at, message, cause: error })
  } finally {
    pass.release()
  }
}

function onlyElement(instance: MountedSite, gesture: Gesture): Found {
  const [first, second] = elementsFor(instance, gesture)
  if (first && !second) return first
  const { component, surface } = instance.site
  const what = `${describeTarget(gesture)} is drawn in this ${component} on the ${surface} surface`
  if (!first) throw new ModError('ELEMENT_NOT_DRAWN', { message: `${gesture.act}: no ${what}` })
  throw new ModError('ELEMENT_AMBIGUOUS', { message: `${gesture.act}: more than one ${what}; key each once` })
}
