interface Overlay {
  variables: Map<string, string | undefined>
  chars: number
}

/** The variables that each plugin has set or unset. They are its own: the host's environment never changes. */
export class Overlays {
  readonly #overlays = new Map<string, Overlay>()

  get(plugin: string, name: string): string | undefined {
    const own = this.of(plugin)
    if (own.has(name)) return own.get(name)
    return Object.hasOwn(process.env, name) ? process.env[name] : undefined
  }

  /** Returns false, and changes nothing, if the plugin's overlay would grow past `maxChars`. */
  set(plugin: string, name: string, value: string | undefined, maxChars: number): boolean {
    const { variables, chars }: Overlay = this.#overlays.get(plugin) ?? { variables: new Map(), chars: 0 }
    const sizeOf = (text = ''): number => name.length + text.length
    const grown = chars + sizeOf(value) - (variables.has(name) ? sizeOf(variables.get(name)) : 0)
    if (grown > maxChars) return false
    this.#overlays.set(plugin, { variables: variables.set(name, value), chars: grown })
    return true
  }

  of(plugin: string): ReadonlyMap<string, string | undefined> {
    return this.#overlays.get(plugin)?.variables ?? new Map()
  }
}
