import { isSameData } from '../../runtime/base/equal.js'
import { withErrorTags } from '../../runtime/contract/tool-results/render.js'
import { type Verdict, verdictOf } from './verdict.js'
import { confirmationOf } from './tool-output.js'
import type { AgentOutput, ClaudeCall } from './types.js'

const DISAGREEMENT =
  'The call ran, so do not repeat what it changed. Its result is withheld, since plugins changed its parts in different ways.'

const isAltered = ({ output, content }: Verdict): boolean => output === undefined || content !== undefined
const readOf = ({ status, text, content }: Verdict): unknown => [status, text, content]

/**
 * Holds the parts of one call to what a guard made of any of them. Each part has a chain of its own, so a plugin could
 * bring back through one what a guard took out of another. `shares` are the outputs that the parts were given.
 */
export function reconcileParts(
  calls: readonly ClaudeCall[],
  verdicts: readonly Verdict[],
  shares: readonly AgentOutput[],
  guard: string,
): Verdict[] {
  const withheld = verdictOf('denied', withErrorTags(DISAGREEMENT))
  const firstGuarded = verdicts.findIndex(({ guardedBy }) => guardedBy !== undefined)
  const confirmations = new Set(
    verdicts.filter(
      ({ status, text, content }, index) => status === 'ok' && !content && text === confirmationOf(calls[index]!),
    ),
  )
  return verdicts.map((own, index) => {
    const sharers = verdicts.filter(
      (_, other) => shares[other] === shares[index] || isSameData(shares[other], shares[index]),
    )
    const altered = sharers.filter(isAltered)
    const { systemMessages, halt } = own
    const held = (verdict: Verdict): Verdict => ({
      ...verdict,
      systemMessages,
      halt,
      guardedBy: own.guardedBy ?? guard,
    })
    if (sharers.length > 1 && altered[0]) {
      // Nothing tells whose change each is, so only what they have in common is known to have passed the guard.
      const first = altered[0]
      // Confirmations differ by their paths, and hold nothing of the output.
      const areConfirmations = altered.every((other) => confirmations.has(other))
      if (!areConfirmations && !altered.every((other) => isSameData(readOf(other), readOf(first))))
        return held(withheld)
      return held({
        ...(areConfirmations && confirmations.has(own) ? own : first),
        context: first.context.filter((text) => altered.every(({ context }) => context.includes(text))),
      })
    }
    if (firstGuarded < 0 || own.guardedBy !== undefined) return own
    // Parts end in turn, so the plugins on a later one knew what the guard had withheld.
    if (index < firstGuarded) return held(own)
    return held(isAltered(own) && !confirmations.has(own) ? withheld : { ...own, context: [] })
  })
}
