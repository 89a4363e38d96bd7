import { PROFILES } from '../../runtime/contract/profiles.js'
import type { WorkerTask } from '../../runtime/wire/session-messages.js'

/** Tests are written for Claude Code, so they run in its profile. */
export const PROFILE = PROFILES.claude

export const TEST_WORKER: Omit<WorkerTask, 'heartbeat'> = {
  job: 'tests',
  profile: PROFILE,
  limits: PROFILE.limits,
  isShared: false,
  usesSnapshot: true,
}
