import { find, findAll, type Query, walk } from '../../contract/ui/find.js'
import { isDrawnOn } from '../../contract/ui/surfaces.js'
import type { UiElement } from '../../contract/ui/tree.js'
import type { KitToWorker } from '../../wire/guest-messages.js'
import type { KitRequest } from './engine-api.js'

type Given = Record<string, unknown>
type ElementAct = KitToWorker['kit.actAnywhere']['payload']['act']
type Within = { in?: string | undefined }

/** What `$.ui.mount` resolves to. */
function handleOf(request: KitRequest, id: number, plugin: string, surface: string): unknown {
  const act = (name: KitToWorker['kit.act']['payload']['act'], argument: Given): Promise<unknown> =>
    request('kit.act', { id, act: name, argument })
  const drawn = ({ in: client }: Within = {}): Promise<UiElement> => request('kit.drawn', { id, client })
  const onElement = (name: ElementAct) => (target: Given) => act(name, { ...target, plugin: target?.plugin ?? plugin })

  const handle = {
    surface,
    drawn,
    find: async (query: Query & Within = {}) => find(await drawn({ in: query.in }), query),
    findAll: async (query: Query & Within = {}) => findAll(await drawn({ in: query.in }), query),
    press: onElement('press'),
    input: onElement('input'),
    select: onElement('select'),
    redraw: (props?: Given) => request('kit.redraw', { id, props }),
    unmount: () => request('kit.unmount', id),
    async keepsBeneath(): Promise<boolean> {
      let keeps = false
      walk(await drawn(), ({ type, part }) => (keeps ||= type === 'engine' || (part?.plugin ?? plugin) !== plugin))
      return keeps
    },
  }
  if (!isDrawnOn(surface, 'Client')) return handle
  return {
    ...handle,
    key: (event: Given) => act('key', event),
    pointer: (event: Given) => act('pointer', event),
    resize: (region: Given) => act('resize', region),
    setBeneath: (beneath: unknown, within?: Within) => act('resize', { beneath, ...within }),
    setWindowFocused: (isWindowFocused: unknown) => act('setWindow', { isWindowFocused }),
    setMotionReduced: (isMotionReduced: unknown) => act('setWindow', { isMotionReduced }),
    post: (data: unknown, within?: Within) => request('kit.post', { id, data, client: within?.in }),
    advance: (ms: unknown) => request('kit.advance', { id, ms }),
  }
}

/** The members of the test's `$.ui` that draw, and that act on what was drawn. */
export function createDrawingApi(request: KitRequest): Record<string, unknown> {
  const anywhere =
    (act: ElementAct) =>
    (argument: Given = {}) =>
      request('kit.actAnywhere', { act, argument })
  return {
    mount: async (site: { plugin: string; surface: string }) =>
      handleOf(request, await request('kit.mount', site), site.plugin, site.surface),
    render: (site: Given = {}) => request('kit.render', site),
    press: anywhere('press'),
    input: anywhere('input'),
    select: anywhere('select'),
  }
}
