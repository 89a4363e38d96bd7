import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import rcompare from 'semver/functions/rcompare.js'
import satisfies from 'semver/functions/satisfies.js'
import { messageOf } from '../../../runtime/base/errors.js'
import type { GitPlace } from './place.js'
import { runTool, type ToolSetting } from './tool.js'

/** A repository cannot define a hook or a filter, but it could call on those that the person has set up. */
const SETTINGS = ['core.hooksPath=/dev/null', 'core.fsmonitor=false', 'gc.auto=0', 'maintenance.auto=false']
/** These outrank the repository's .gitattributes, so each file has the bytes that were committed. */
const ATTRIBUTES = '* -filter -text -eol -ident -working-tree-encoding\n'
/** Set when mod-run is started by a git hook or alias. They would turn git on the person's own repository. */
const REPOSITORY_VARIABLES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|SHALLOW_FILE|.*OBJECT_DIRECTOR.*)$/

function git(args: string[], setting: ToolSetting): Promise<string> {
  const env = {
    ...Object.fromEntries(Object.entries(setting.env).filter(([name]) => !REPOSITORY_VARIABLES.test(name))),
    GIT_ALLOW_PROTOCOL: setting.env.GIT_ALLOW_PROTOCOL ?? 'file:git:http:https:ssh',
    GIT_DIR: join(setting.cwd, 'git'),
    GIT_TERMINAL_PROMPT: '0',
    // Two of its messages are read here.
    LANGUAGE: 'en',
    // A partial clone on this machine would fetch what it lacks, with commands from its own settings.
    GIT_NO_LAZY_FETCH: '1',
  }
  return runTool('git', [...SETTINGS.flatMap((pair) => ['-c', pair]), ...args], { ...setting, env })
}

/** Writes the files of one commit, without submodules, into a new folder in `setting.cwd`. */
export async function checkOut(place: GitPlace, setting: ToolSetting): Promise<{ root: string; commit: string }> {
  const root = join(setting.cwd, 'files')
  mkdirSync(root)
  await init('sha1', setting)
  const revision = await fetch(place, setting).catch(async (error: unknown) => {
    if (!messageOf(error).includes('mismatched algorithms')) throw error
    await init('sha256', setting)
    return fetch(place, setting)
  })
  const commit = (await git(['rev-parse', '--verify', `${revision}^{commit}`], setting)).trim()
  await git([`--work-tree=${root}`, 'read-tree', '--reset', '-u', '--no-recurse-submodules', commit], setting)
  return { root, commit }
}

/** A repository can fetch only from one with the same hash, whatever the person's default for new ones is. */
async function init(hash: 'sha1' | 'sha256', setting: ToolSetting): Promise<void> {
  const folder = join(setting.cwd, 'git')
  rmSync(folder, { recursive: true, force: true })
  await git(['init', '--quiet', '--bare', '--template='], {
    ...setting,
    env: { ...setting.env, GIT_DEFAULT_HASH: hash },
  })
  mkdirSync(join(folder, 'info'), { recursive: true })
  writeFileSync(join(folder, 'info/attributes'), ATTRIBUTES)
}

/** Returns a name for what was fetched. */
async function fetch({ url, ref = 'HEAD' }: GitPlace, setting: ToolSetting): Promise<string> {
  const command = ['fetch', '--quiet', '--no-tags', '--no-recurse-submodules']
  try {
    await git([...command, '--depth=1', '--', url, ref], setting)
  } catch (error) {
    // A short commit is found only in the whole history, and a plain file server makes no shallow copies.
    const isCommit = /^[0-9a-f]{7,64}$/.test(ref)
    if (!isCommit && !messageOf(error).includes('shallow')) throw error
    await git([...command, '--', url, isCommit ? '+refs/*:refs/fetched/*' : ref], setting)
    if (isCommit) return ref
  }
  return 'FETCH_HEAD'
}

/** The tag `<name>--v<version>` with the highest version that fits every range. */
export async function highestTag(
  url: string,
  name: string,
  ranges: readonly string[],
  setting: ToolSetting,
): Promise<string | undefined> {
  const prefix = `refs/tags/${name}--v`
  const refs = (await git(['ls-remote', '--tags', '--refs', '--', url], setting)).split(/\s+/)
  const versions = refs.filter((ref) => ref.startsWith(prefix)).map((ref) => ref.slice(prefix.length))
  const [highest] = versions.filter((version) => ranges.every((range) => satisfies(version, range))).sort(rcompare)
  return highest && prefix + highest
}
