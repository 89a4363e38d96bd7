export type Count = number

declare module 'claude-code' {
  interface PluginState {
    'my-mod': { count: Count }
  }
}
