import type { ConversationOptions, SessionOpener } from '../../conversation/index.js'
import { Mods, type SdkAgent } from './mods.js'

export type { CallSettings, Mods, SdkAgent } from './mods.js'
export type { SdkToolDescription } from './tools.js'

/**
 * Loads mods for one chat of an agent on the Vercel AI SDK.
 *
 * @example await generateText(await mods.turn({ model, tools, prompt }))
 */
export function openMods(
  opener: SessionOpener,
  options: ConversationOptions = {},
  agent: SdkAgent = {},
): Promise<Mods> {
  return Mods.open(opener, options, agent)
}
