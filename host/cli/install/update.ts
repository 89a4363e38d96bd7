import { ModError } from '../../../runtime/base/errors.js'
import { modNamed } from '../../installed/changes/apply.js'
import { dependsOn, type LockedMod, readLock } from '../../installed/lock.js'
import { addressOf } from '../../installed/sources/place.js'
import { openContents, type SourceContents } from '../../installed/sources/contents.js'
import { consumersFirst } from '../../plugins/dependencies.js'
import { parseWithGrants } from '../base/grant-flags.js'
import { section } from '../base/help.js'
import { CONSENT_FLAGS, CONSENT_HELP, installWithConsent } from './consent.js'
import { InstallJob } from './job.js'
import { assignOptions } from './options.js'
import type { Command, Io } from '../base/io.js'
import { usageError } from '../base/usage.js'

export const command: Command = {
  help: [
    'Fetches the installed mods again and compares their content. It also restores a damaged copy.',
    'An update that needs more than you approved, or whose source moved, asks; until then the old version goes on.',
    'Exits with 1 if an update waits.',
    ...section('Flags:', CONSENT_HELP),
  ],
  run,
}

async function run(args: string[], io: Io): Promise<number> {
  const { grants, values: flags, positionals: names } = parseWithGrants(args, CONSENT_FLAGS)
  if (names.length !== 1 && (flags.option || Object.keys(grants).length > 0)) {
    throw usageError('--option and --allow-… are for one mod: mod-run update NAME --option KEY=VALUE')
  }
  const job = new InstallJob(io, flags.yes === true)
  return job.run(async () => {
    const installed = readLock(job.home)
    if (installed.length === 0 && names.length === 0) io.stdout.line('No mod is installed.')
    const chosen = names.length === 0 ? installed : [...new Set(names.map((name) => modNamed(installed, name)))]
    // A new version says which versions of its dependencies it takes.
    for (const { name } of consumersFirst(chosen, dependsOn)) {
      await job.attempt(name, async () => {
        const mod = modNamed(readLock(job.home), name)
        const contents = await openContents(mod.source, job.downloads)
        const group = await job.gather(contents, keyOf(mod, contents), mod)
        const options = assignOptions(flags.option ?? [], [group])
        const trustsHooks = flags['trust-hooks'] === true
        await installWithConsent(group, { grants, options, trustsHooks, isGuard: false, isUpdate: true }, job)
      })
    }
  })
}

function keyOf({ name, entry, source }: LockedMod, contents: SourceContents): string {
  const key = contents.keys ? contents.find(entry ?? name) : ''
  if (key !== undefined) return key
  const message = `${addressOf(source)} no longer lists it. The installed version goes on.`
  throw new ModError('MOD_NOT_FOUND', { plugin: name, message })
}
