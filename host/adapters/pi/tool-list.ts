import { isSameData } from '../../../runtime/base/equal.js'
import type { ListedTool, ModelSetup } from '../../conversation/types.js'
import type { PiApi, PiResult, PiTool } from './api.js'

/** A tool that the model never sees. Only a tool can tell pi to hide or describe others. */
const LOADOUT_TOOL = 'mod_run_loadout'

export type RunModTool = (name: string, ...call: Parameters<PiTool['execute']>) => Promise<PiResult>

/** The tools that pi offers the model: its own as the mods leave them, and those of the mods. */
export class ToolList {
  readonly #pi: PiApi
  readonly #run: RunModTool
  readonly #modTools = new Map<string, object>()
  #loadout: object = { descriptions: {}, hiddenDeclarations: [LOADOUT_TOOL] }

  constructor(pi: PiApi, run: RunModTool) {
    this.#pi = pi
    this.#run = run
  }

  isModTool(name: string): boolean {
    return this.#modTools.has(name)
  }

  /** The tools of pi and of other extensions that are turned on. */
  get own(): ListedTool[] {
    const active = new Set(this.#pi.getActiveTools())
    return this.#pi
      .getAllTools()
      .filter(({ name }) => active.has(name) && name !== LOADOUT_TOOL && !this.isModTool(name))
      .map(({ name, description }) => ({ name, description }))
  }

  apply({ tools, modTools }: ModelSetup): void {
    const { own } = this
    for (const tool of modTools) this.#register(tool)
    const offered = new Set([...tools, ...modTools].map(({ name }) => name))
    const hidden = [...own.map(({ name }) => name), ...this.#modTools.keys()].filter((name) => !offered.has(name))
    const described = tools.filter((tool) => !own.some((each) => isSameData(each, tool)))
    const loadout = {
      descriptions: Object.fromEntries(described.map(({ name, description }) => [name, description])),
      hiddenDeclarations: [LOADOUT_TOOL, ...hidden],
    }
    if (isSameData(loadout, this.#loadout)) return
    this.#loadout = loadout
    this.#pi.registerTool({
      name: LOADOUT_TOOL,
      label: 'mod-run',
      description: 'Does nothing.',
      parameters: { type: 'object', properties: {} },
      prepareLoadout: () => loadout,
      execute: async () => ({ content: [] }),
    })
  }

  /** The name of another's tool is left to it, so that its calls still pass the mods. */
  #register(tool: ModelSetup['modTools'][number]): void {
    const { name, description, inputSchema } = tool
    if (isSameData(this.#modTools.get(name), tool)) return
    if (!this.isModTool(name) && this.#pi.getAllTools().some((other) => other.name === name)) return
    this.#modTools.set(name, tool)
    this.#pi.registerTool({
      name,
      label: name,
      description,
      // Some providers refuse a schema that lacks these.
      parameters: { type: 'object', properties: {}, ...inputSchema },
      execute: (id, input, signal) => this.#run(name, id, input, signal),
    })
  }
}
