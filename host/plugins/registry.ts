import { ModError } from '../../runtime/base/errors.js'
import type { RuntimeLimits } from '../../runtime/contract/rows/limits.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import type { Core } from '../base/calls.js'
import { didYouMean } from '../base/suggest.js'

/** What a plugin has declared. It also carries every other field of the declaration. */
export interface Registered {
  /** The name under which users or the model know it. */
  name: string
  /** The name that the plugin gave. */
  registeredName: string
  plugin: string
  description: string
}

export interface Command extends Registered {
  argumentHint?: string
  aliases?: readonly string[]
  immediate?: boolean
  isHidden?: boolean
}

export interface RegisteredTool extends Registered {
  inputSchema?: Fields
}

export interface RegisteredAgent extends Registered {
  prompt?: string
}

export type RegisteredKind = 'command' | 'tool' | 'agent'

interface Declaration {
  plugin: string
  input: Fields
  bytes: number
}

export interface RegistryOptions {
  builtinCommands?: readonly string[]
  disabledCommands?: readonly string[]
  limits: Pick<RuntimeLimits, 'commands' | 'commandDescriptionChars' | 'registeredBytes'>
}

/** The error for a `command.run` that reaches the end of its chain. Hooks know a command by its registered name. */
export function unansweredCommand(name: string, commands: readonly Command[]): ModError {
  const owner = commands.find(({ registeredName }) => registeredName === name)
  const known = commands.map((command) => command.name)
  const message = owner
    ? `it registered /${owner.name} but no command.run hook answered it`
    : `No command.run hook answered /${name}.${didYouMean(name, known)}`
  return new ModError('COMMAND_UNANSWERED', { plugin: owner?.plugin, message })
}

/** The commands, tools and agents that the plugins of one session have registered. */
export class Registrations {
  readonly #builtins: ReadonlySet<string>
  readonly #disabled: ReadonlySet<string>
  readonly #limits: RegistryOptions['limits']
  /** By the name that users or the model know. */
  readonly #entries: Record<RegisteredKind, Map<string, Command>> = {
    command: new Map(),
    tool: new Map(),
    agent: new Map(),
  }

  /** The memory that each entry takes. */
  readonly #bytes = new WeakMap<Registered, number>()

  readonly #cores = new Map<string, (declaration: Declaration) => unknown>([
    ['command.register', (given) => ({ command: this.#addCommand(given) })],
    ['command.list', () => this.#listCommands()],
    ['tool.register', (given) => ({ tool: this.#add('tool', `mcp__${given.plugin}__${given.input.name}`, given) })],
    [
      'tool.list',
      () => this.tools.map(({ name, description, plugin }) => ({ name, description, mcp: true, registeredBy: plugin })),
    ],
    ['agent.register', (given) => ({ agent: this.#add('agent', `${given.plugin}:${given.input.name}`, given) })],
  ])

  constructor({ builtinCommands = [], disabledCommands = [], limits }: RegistryOptions) {
    this.#builtins = new Set(builtinCommands)
    this.#disabled = new Set(disabledCommands.map((name) => name.toLowerCase()))
    this.#limits = limits
  }

  /** Without the disabled ones. */
  get commands(): readonly Command[] {
    return [...this.#entries.command.values()].filter(({ name }) => !this.#isDisabled(name))
  }

  get tools(): readonly RegisteredTool[] {
    return [...this.#entries.tool.values()]
  }

  get agents(): readonly RegisteredAgent[] {
    return [...this.#entries.agent.values()]
  }

  /** `bytes` is the memory that the call's input takes. */
  core(event: string, bytes: number): Core | undefined {
    const core = this.#cores.get(event)
    return core && ((input, { origin: { plugin } }) => core({ plugin, input, bytes }))
  }

  /** The plugin's command that a user means by `typedName`, under the name that the plugin's hooks know. */
  findCommand(typedName: string): { plugin: string; name: string } | undefined {
    const commands = this.#entries.command
    const command =
      commands.get(typedName) ?? [...commands.values()].find(({ aliases }) => aliases?.includes(typedName))
    if (this.#isDisabled(typedName) || (command && this.#isDisabled(command.name))) {
      throw new ModError('COMMAND_DISABLED', { plugin: command?.plugin, message: `/${typedName} is disabled.` })
    }
    return command && { plugin: command.plugin, name: command.registeredName }
  }

  /** `name` is the one that the plugin gave, or the one that it got back. */
  unregister(plugin: string, kind: RegisteredKind, name: string): void {
    for (const [key, entry] of this.#entries[kind]) {
      if (entry.plugin === plugin && (key === name || entry.registeredName === name)) this.#entries[kind].delete(key)
    }
  }

  release(plugin: string): void {
    for (const entries of Object.values(this.#entries)) {
      for (const [key, entry] of entries) if (entry.plugin === plugin) entries.delete(key)
    }
  }

  #isDisabled(name: string): boolean {
    return this.#disabled.has(name.toLowerCase())
  }

  #addCommand(declaration: Declaration): string {
    const { plugin, input } = declaration
    const given = String(input.name)
    const { commandDescriptionChars } = this.#limits
    if (String(input.description).length > commandDescriptionChars) {
      const message = `The description is too long: the limit commandDescriptionChars is ${commandDescriptionChars}.`
      throw new ModError('DESCRIPTION_TOO_LONG', { message })
    }
    const aliases = Array.isArray(input.aliases)
      ? input.aliases.filter((alias) => !this.#builtins.has(alias))
      : undefined
    const wanted = new Set([given, ...(aliases ?? [])])
    for (const other of this.#entries.command.values()) {
      if (other.plugin === plugin) continue
      const taken = [other.registeredName, ...(other.aliases ?? [])].find((name) => wanted.has(name))
      if (taken !== undefined) throw nameTaken('command', taken, other)
    }
    const name = this.#builtins.has(given) ? `${plugin}.${given}` : given
    return this.#add('command', name, aliases ? { ...declaration, input: { ...input, aliases } } : declaration)
  }

  #add(kind: RegisteredKind, name: string, { plugin, input, bytes }: Declaration): string {
    const entries = this.#entries[kind]
    const held = entries.get(name)
    if (held && held.plugin !== plugin) throw nameTaken(kind, name, held)
    if (!held && entries.size >= this.#limits.commands) {
      const message = `Cannot register the ${kind} "${name}": the limit commands is ${this.#limits.commands}.`
      throw new ModError('TOO_MANY_COMMANDS', { message })
    }
    const { registeredBytes } = this.#limits
    if (this.#bytesOf(plugin, held) + bytes > registeredBytes) {
      const message = `Cannot register the ${kind}: the plugin's registrations would be larger than limits.registeredBytes (${registeredBytes}).`
      throw new ModError('LIMIT_EXCEEDED', { message })
    }
    const entry = { ...input, name, registeredName: String(input.name), plugin, description: String(input.description) }
    entries.set(name, entry)
    this.#bytes.set(entry, bytes)
    return name
  }

  #bytesOf(plugin: string, replaced: Registered | undefined): number {
    return Object.values(this.#entries)
      .flatMap((entries) => [...entries.values()])
      .filter((entry) => entry.plugin === plugin && entry !== replaced)
      .reduce((sum, entry) => sum + this.#bytes.get(entry)!, 0)
  }

  #listCommands(): Fields[] {
    const builtins = [...this.#builtins].filter((name) => !this.#isDisabled(name))
    return [
      ...builtins.map((name) => ({ name, description: '', source: 'builtin' })),
      ...this.commands.map(({ name, description, plugin }) => ({ name, description, source: 'plugin', plugin })),
    ]
  }
}

function nameTaken(kind: RegisteredKind, name: string, { plugin }: Registered): ModError {
  return new ModError('NAME_TAKEN', { message: `The ${kind} "${name}" is already registered by ${plugin}.` })
}
