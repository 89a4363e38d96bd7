import { mkdirSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { messageOf } from '../../../runtime/base/errors.js'
import { CopySize } from './copy.js'
import { type NpmPlace, sourceError } from './place.js'
import { runTool, type ToolSetting } from './tool.js'

/** Writes the files of one package, without its dependencies, into a new folder in `setting.cwd`. */
export async function unpack(place: NpmPlace, setting: ToolSetting): Promise<{ root: string }> {
  const { package: name, version = 'latest', registry } = place
  const { cwd } = setting
  // A scope's registry in the person's settings would win over --registry.
  const registryFlags = ['registry', ...(name.startsWith('@') ? [`${name.split('/')[0]}:registry`] : [])]
  const flags = registry === undefined ? [] : registryFlags.map((flag) => `--${flag}=${registry}`)
  const always = ['--ignore-scripts', '--prefer-online', '--no-update-notifier', '--loglevel=error']
  const here = [`--prefix=${cwd}`, `--pack-destination=${cwd}`]
  await runTool('npm', ['pack', ...always, ...here, ...flags, '--', `${name}@${version}`], setting)

  const archive = readdirSync(cwd).find((file) => file.endsWith('.tgz'))
  if (archive === undefined) throw sourceError(`npm fetched no archive for ${name}.`)
  const root = join(cwd, 'files')
  mkdirSync(root)
  const size = new CopySize()
  const { extract } = await import('tar')
  try {
    extract({
      file: join(cwd, archive),
      cwd: root,
      sync: true,
      strict: true,
      strip: 1,
      preserveOwner: false,
      // npm itself installs no link.
      filter: (_path, entry) => 'type' in entry && entry.type.endsWith('File') && (size.add(entry.size), true),
    })
  } catch (error) {
    throw sourceError(`The npm package ${name} cannot be unpacked: ${messageOf(error)}`)
  }
  return { root }
}
