import { failed, overLimit, type Call, type Noun, type World } from './shared/world.js'

export function open({ overlays, limits }: World): Noun {
  return {
    methods: {
      get: ({ name }: { name: string }, { plugin }: Call) => overlays.get(plugin.name, name),
      set({ name, value }: { name: string; value?: string }, { plugin }: Call): object {
        if (/[=\0]/.test(name) || value?.includes('\0')) {
          throw failed(`$.env.set(${name})`, 'a name cannot hold "=" or NUL, and a value cannot hold NUL')
        }
        if (overlays.set(plugin.name, name, value, limits.envChars)) return {}
        throw overLimit(`$.env.set(${name}): the size of the plugin's variables`, 'envChars', limits)
      },
    },
  }
}
