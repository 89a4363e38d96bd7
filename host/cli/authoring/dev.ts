import { constants } from 'node:os'
import { ModError } from '../../../runtime/base/errors.js'
import type { Frontend, FrontendUser } from '../../dev/frontend.js'
import { DevSession } from '../../dev/dev-session.js'
import { LINE_HELP } from '../../dev/help.js'
import { LiveFrontend } from '../../dev/live-frontend.js'
import { PipedFrontend } from '../../dev/piped-frontend.js'
import { isPluginFolder } from '../../testing/find-tests.js'
import { grantFlagHelp, strayListHint, parseWithGrants } from '../base/grant-flags.js'
import { section } from '../base/help.js'
import type { Command, Io } from '../base/io.js'
import { isFolder, readRunningFlags, RUNNING_FLAGS, RUNNING_HELP, sessionSetup } from '../base/session-flags.js'
import { EXIT, usageError } from '../base/usage.js'

export const command: Command = {
  help: [
    'A live session of a mod, by default the one in this folder. A save reloads it and keeps $.state.',
    'You play the person and the model. No tool really runs. Lines from a pipe work too.',
    ...section('Lines:', LINE_HELP),
    ...section('Flags:', [...RUNNING_HELP, ['--trace', 'Start with :trace all']]),
    ...section('Grants, given to every plugin that is named. Lists are separated by commas:', grantFlagHelp()),
  ],
  run,
}

async function run(args: string[], io: Io): Promise<number> {
  const { grants, values: flags, positionals } = parseWithGrants(args, RUNNING_FLAGS)
  // Started in a home folder by mistake, it would watch all of that.
  if (positionals.length === 0 && !isPluginFolder('.'))
    throw usageError('This folder holds no plugin. Name one, or write one with mod-run init NAME.')
  const dirs = positionals.length > 0 ? positionals : ['.']
  const missing = dirs.find((dir) => !isFolder(dir))
  if (missing !== undefined)
    throw new ModError('PLUGIN_NOT_FOUND', {
      message: `${missing}: no such plugin folder. ${strayListHint(args)}`.trim(),
    })
  const readSetup = (): ReturnType<typeof sessionSetup> => sessionSetup(dirs, flags, grants)
  // No save can mend the command line, so its faults end the command.
  readSetup()

  const { stdin, stdout } = io
  const isLive = stdin.isTTY === true && stdout.stream.isTTY === true && process.env.TERM !== 'dumb'
  const openFrontend = (user: FrontendUser): Frontend =>
    new (isLive ? LiveFrontend : PipedFrontend)(stdin, stdout, user)
  const options = { ...readRunningFlags(flags), dirs, readSetup, openFrontend }
  let signal: NodeJS.Signals | undefined
  const stopped = io.stopSignal()
  const session = new DevSession({ ...options, trace: flags.trace ? 'all' : 'on' })
  void stopped.then((received) => {
    signal = received
    session.quit()
  })
  const { isBroken, hasFailed } = await session.run()
  if (signal) return 128 + constants.signals[signal]
  if (isLive) return EXIT.ok
  return isBroken ? EXIT.notLoaded : hasFailed ? EXIT.failed : EXIT.ok
}
