import { eventRow, METHOD_NAMES, methodRow } from '../../runtime/contract/table.js'
import { ELEMENTS, type ElementTable } from '../../runtime/contract/ui/elements.js'
import { propsSchema } from '../../runtime/contract/ui/typed-tree.js'
import type { TypePrinter } from './type-printer.js'

/** A member of a noun of `$`, as authors see it. */
export interface MethodView {
  name: string
  about: string
  /** What follows the member's name, once for each overload. */
  signatures: string[]
}

/** What the method's row says: its parameters, and the type that it resolves to. */
interface Plain {
  takes: string[]
  gives: string
}

type Refinement = (plain: Plain) => Plain | string[]

const abortable: Refinement = ({ takes, gives }) => ({ takes: [...takes, 'options?: Abortable'], gives })
const withSignal: Refinement = ({ takes, gives }) => ({ takes: takes.with(-1, `${takes.at(-1)} & Abortable`), gives })
const disposable: Refinement = ({ takes, gives }) => ({ takes, gives: `${gives} & Registered` })
const timer: Refinement = () => ['(ms: number, callback: () => unknown): Timer']

/** A write resolves to its outcome only if it names a version. */
const versioned =
  (outcome: string): Refinement =>
  ({ takes }) => [
    `(${takes.with(-1, 'options: { ifVersion: number }').join(', ')}): Promise<{ ${outcome}: boolean; version: number }>`,
    `(${takes.join(', ')}): Promise<void>`,
  ]

const RANGE = 'offset?: number; length?: number'
const REF = '<Plugin extends StateOwner, Key extends keyof PluginState[Plugin]>(ref: StateRef<Plugin, Key>'
const MESSAGES = 'last?: number; after?: string; name?: string; id?: string'

/** What no schema can say: callbacks and signals, which stay in the realm, and results that depend on an argument. */
const REFINEMENTS: Record<string, Refinement> = {
  'agent.call': abortable,
  'agent.register': disposable,
  'audio.speak': withSignal,
  'clock.after': timer,
  'clock.every': timer,
  'clock.sleep': abortable,
  'command.register': disposable,
  'fs.read': () => [
    `(path: string, options: { as: 'bytes'; ${RANGE} }): Promise<{ base64: string }>`,
    `(path: string, options?: { as?: 'text'; ${RANGE} }): Promise<string>`,
  ],
  'fs.remove': versioned('isDeleted'),
  'fs.write': versioned('isSet'),
  'http.stream': withSignal,
  'model.complete': abortable,
  'model.fork': abortable,
  'model.stream': abortable,
  'session.messages': () => [
    `(request: { as: 'api'; ${MESSAGES} }): Promise<ApiMessage[]>`,
    `(request: { as: 'api'; agentId?: string; ${MESSAGES} }): Promise<ApiMessage[] | { deny: string }>`,
    `(request: { agentId: string | undefined; ${MESSAGES} }): Promise<SessionMessage[] | { deny: string }>`,
    `(request?: { ${MESSAGES} }): Promise<SessionMessage[]>`,
  ],
  'settings.read': () => [
    '(options: { source?: SettingsSource; key: string }): Promise<unknown>',
    '(options?: { source?: SettingsSource }): Promise<Settings>',
  ],
  'state.get': () => [`${REF}): Promise<StateRead<StateValue<Plugin, Key>>>`],
  'state.set': ({ gives }) => [
    `${REF}, value: NoInfer<Frozen<StateValue<Plugin, Key>>>, options?: StateSetOptions): Promise<${gives}>`,
  ],
  'store.delete': versioned('isDeleted'),
  'store.get': () => [
    '(key: string, options: { isVersioned: true }): Promise<{ value: unknown; version: number }>',
    '(key: string): Promise<unknown>',
  ],
  'store.set': versioned('isSet'),
  'tool.call': () => ['<Tool extends string>(call: ToolCallArgs & { tool: Tool }): Promise<ToolCallResult<Tool>>'],
  'tool.register': disposable,
}

/** The members of `$` that raise no event, and so have no row. */
const LOCAL_MEMBERS: MethodView[] = [
  { name: 'plugin.name', about: "The plugin's name.", signatures: [': string'] },
  { name: 'plugin.root', about: "The path of the plugin's folder.", signatures: [': string'] },
  {
    name: 'ui.resolve',
    about: 'Gives the elements for the surface of a `ui.render` event. It raises nothing.',
    signatures: ['<Surface extends RenderSurface>(e: { surface: Surface; component?: string }): Elements[Surface]'],
  },
]

function methodView(name: string, printer: TypePrinter): MethodView {
  const row = methodRow(name)!
  const event = eventRow(row.event ?? name)!
  const answer = row.returns?.() ?? event.value
  const plain = {
    takes: Object.entries(row.takes ?? {}).map(([parameter, schema]) => printer.member(parameter, schema, 'argument')),
    gives: answer ? printer.type(answer, 'value') : printer.type(event.result, 'event'),
  }
  const refined = REFINEMENTS[name]?.(plain) ?? plain
  const about = row.about ?? event.about!
  if (Array.isArray(refined)) return { name, about, signatures: refined }

  const chunk = row.yields?.() ?? event.chunk
  const stream = chunk && `HookStream<${printer.type(chunk, 'value')}, ${refined.gives}>`
  const returned = { void: 'void', promise: `Promise<${refined.gives}>`, stream }[row.kind]
  return { name, about, signatures: [`(${refined.takes.join(', ')}): ${returned}`] }
}

/** Every member of `$`, in the order of their names. */
export function methodViews(printer: TypePrinter): MethodView[] {
  const views = [...METHOD_NAMES.map((name) => methodView(name, printer)), ...LOCAL_MEMBERS]
  return views.sort((one, other) => (one.name < other.name ? -1 : 1))
}

/** The props that a constructor takes and a tree does not hold. */
const CALLBACKS: Partial<Record<keyof ElementTable, string[]>> = {
  Button: ['onPress: (e: UiPressInput) => unknown'],
  Input: [
    'onSubmit: (value: string, e: UiInputInput) => unknown',
    'onInput?: (value: string, e: UiInputInput) => unknown',
  ],
  Select: ['onSelect: (value: string, e: UiSelectInput) => unknown'],
  Markdown: ['onLinkPress?: (link: { href: string }, e: UiPressInput) => unknown'],
}

/** The props of an element's constructor. A Button's label may be its child, and its key its label. */
export function constructorProps(name: keyof ElementTable, printer: TypePrinter): string[] {
  const { props, required, hover } = ELEMENTS[name]
  return [
    ...printer.members(propsSchema(props, name === 'Button' ? [] : required), 'argument'),
    ...(hover ? [printer.member('hover', propsSchema(hover).optional(), 'argument')] : []),
    ...(CALLBACKS[name] ?? []),
  ]
}
