import type { Register } from 'claude-code'

/** Tells a forced push by its words. A shell has other ways to spell one, so this stops slips and not attacks. */
function isForcedPush(command: string): boolean {
  const words = command.split(/\s+/)
  return words.includes('git') && words.includes('push') && words.some((word) => word === '--force' || word === '-f')
}

export const register: Register = (on) => {
  on('tool.call', { tool: 'Bash' }, ($, e, next) => {
    return isForcedPush(e.command) ? { deny: 'No forced pushes. Use --force-with-lease.' } : next(e)
    // A hook that fails is skipped, so a guard refuses in its catch.
  }).catch(($, e, next) => (next.called ? undefined : { deny: `my-mod failed: ${next.error.message}` }))
}
