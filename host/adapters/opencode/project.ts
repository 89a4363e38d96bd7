import { messageOf } from '../../../runtime/base/errors.js'
import { covers } from '../../../runtime/contract/patterns.js'
import type { ListedTool } from '../../conversation/types.js'
import { readLock } from '../../installed/lock.js'
import { type Listing, listingOf, modsThatCall } from '../base/listing.js'
import { appendLog } from '../base/log.js'
import type { BusEvent, Config, PluginInput, UserMessage } from './api.js'
import { Completions } from './completions.js'
import type { Loop } from './loop.js'
import { MainLoop } from './main-loop.js'
import { Person } from './person.js'
import { Server } from './server.js'
import { SubagentLoop } from './subagent-loop.js'
import { OPENCODE } from './table.js'

/** opencode never says that a session is over. Past this number, the one that was used longest ago is closed. */
const MAX_IDLE_SESSIONS = 16

/** One folder that an opencode server has open, and the mods of all its sessions. */
export class Project {
  readonly home: string
  readonly directory: string
  readonly server: Server
  readonly person: Person
  readonly completions: Completions
  listing: Listing = { tools: [], commands: [] }
  /** Whether a mod may want a turn to go on when `opencode run` would exit. */
  pausesAfterText = false
  /** By name: the descriptions of the tools that opencode has listed so far. */
  readonly #ownTools = new Map<string, string>()
  #mcpServers: string[] = []
  readonly #opening = new Map<string, Promise<Loop>>()
  /** The one that was used longest ago is the first. */
  readonly #loops = new Map<string, Loop>()

  private constructor({ client, directory }: PluginInput, home: string) {
    this.home = home
    this.directory = directory
    this.server = new Server(client)
    this.person = new Person(this.server, process.argv.slice(2))
    this.completions = new Completions(this.server)
  }

  static async open(input: PluginInput, home: string): Promise<Project> {
    const project = new Project(input, home)
    project.listing = await listingOf(home, input.directory, OPENCODE.commands).catch((error: unknown) => {
      const text = `The mods' tools and commands are not listed: ${messageOf(error)}`
      appendLog(home, { agent: OPENCODE.name, session: '', kind: 'failure', text })
      return project.listing
    })
    project.pausesAfterText = project.person.isAway && (await mayKeepTurnsGoing(home).catch(() => false))
    return project
  }

  get ownTools(): ListedTool[] {
    return [...this.#ownTools].map(([name, description]) => ({ name, description }))
  }

  configure(config: Config): void {
    this.completions.configure(config)
    const names = Object.keys(config.mcp ?? {}).map((name) => name.replace(/[^\w-]/g, '_'))
    this.#mcpServers = names.sort((one, other) => other.length - one.length)
  }

  /** opencode calls the tool of an MCP server `server_tool`. */
  claudeNameOf(tool: string): string {
    const server = !this.#ownTools.has(tool) && this.#mcpServers.find((name) => tool.startsWith(`${name}_`))
    return server ? `mcp__${server}__${tool.slice(server.length + 1)}` : tool
  }

  /** opencode does not say for which session it lists a tool. That is plain only while no other is working. */
  async describe(name: string, description: string): Promise<string> {
    if (name === 'invalid') return description
    this.#ownTools.set(name, description)
    const [loop, other] = this.#mains().filter(({ isBusy }) => isBusy)
    const offered = !other && (await loop?.mods.attempt((conversation) => conversation.offer([{ name, description }])))
    return (offered && offered[0]?.description) || description
  }

  find(id: string | undefined): Loop | undefined {
    return this.#loops.get(id ?? '')
  }

  /** Opens the mods for a session that has none yet. */
  async loop(id: string, first?: UserMessage): Promise<Loop> {
    const opening = this.#opening.get(id) ?? this.#open(id, first)
    this.#opening.set(id, opening)
    const loop = await opening.catch((error: unknown) => {
      this.#opening.delete(id)
      throw error
    })
    this.#loops.delete(id)
    this.#loops.set(id, loop)
    return loop
  }

  hear(event: BusEvent): void {
    if (event.type === 'tui.command.execute') return this.person.hear(event.properties.command)
    const loop = this.find(event.properties?.sessionID)
    const isOver =
      event.type === 'session.deleted' ||
      (event.type === 'session.updated' && event.properties.info.time.archived && !loop?.isBusy)
    if (loop && isOver) void this.#close(loop)
    else loop?.hear(event)
  }

  async close(): Promise<void> {
    this.server.isClosing = true
    await Promise.all(this.#mains().map((loop) => this.#close(loop)))
  }

  async #open(id: string, first: UserMessage | undefined): Promise<Loop> {
    const { parentID } = await this.server.session(id)
    if (parentID) return new SubagentLoop(id, await this.loop(parentID))
    const idle = this.#mains().filter((main) => !main.isWorking && !this.#sharing(main).some(({ isBusy }) => isBusy))
    for (const loop of idle.slice(0, -MAX_IDLE_SESSIONS)) void this.#close(loop)
    return MainLoop.open(id, this, first)
  }

  #mains(): MainLoop[] {
    return [...this.#loops.values()].filter((loop) => loop instanceof MainLoop)
  }

  /** A session and its subagents. */
  #sharing({ mods }: MainLoop): Loop[] {
    return [...this.#loops.values()].filter((loop) => loop.mods === mods)
  }

  async #close(loop: Loop): Promise<void> {
    for (const { id } of loop instanceof MainLoop ? this.#sharing(loop) : [loop]) {
      this.#loops.delete(id)
      this.#opening.delete(id)
    }
    await loop.caughtUp()
    if (loop instanceof MainLoop) await loop.mods.close()
  }
}

async function mayKeepTurnsGoing(home: string): Promise<boolean> {
  const mods = readLock(home)
  const hooksStop = mods.some(
    ({ hooks, classicHooks }) =>
      classicHooks.includes('Stop') || hooks.some(({ pattern }) => covers(pattern, 'classic.Stop')),
  )
  return hooksStop || (await modsThatCall(home, mods, ['prompt.submit'])).size > 0
}
