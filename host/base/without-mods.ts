import { ENGINE_ORIGIN } from '../../runtime/contract/rows/row.js'
import type { Dispatch } from './calls.js'

/** An empty chain, for the calls that mods must not see. */
export const withoutMods: Dispatch = async (_, input, { core, signal = new AbortController().signal }) =>
  core(input, { signal, origin: ENGINE_ORIGIN, listeners: [], emit: undefined, dispatch: withoutMods })
