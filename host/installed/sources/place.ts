import { existsSync, realpathSync } from 'node:fs'
import { isAbsolute, posix, resolve } from 'node:path'
import validRange from 'semver/ranges/valid.js'
import { abridged } from '../../../runtime/base/data.js'
import { ModError } from '../../../runtime/base/errors.js'
import { expandHome } from '../../effects/access/scopes.js'
import { pathInside } from '../../plugins/plugin-folder.js'
import type { Place } from '../lock.js'

export type GitPlace = Extract<Place, { kind: 'git' }>
export type NpmPlace = Extract<Place, { kind: 'npm' }>

const GITHUB_REPO = /^\w[\w-]*\/(?!\.+$)[\w.-]+$/
/** A URL of a transport that starts no helper, or scp's `user@host:path`. No part of it can pass for an option. */
const GIT_URL = /^(?:(?:https?|ssh|git):\/\/(?!-|[^/]*@-)|file:\/\/|\w[\w.-]*@\w[\w.-]*:(?![-:]))\P{Cc}+$/u
/** One name, and neither an option nor a refspec. */
const GIT_REF = /^(?![-+/])(?!.*(?:\.\.|@\{))[^\s\p{Cc}:~^?*[\\]+$/u
const NPM_PACKAGE = /^(?:@\w[\w.-]*\/)?\w[\w.-]*$/
const NPM_TAG = /^[a-z][\w-]*$/i

export function sourceError(message: string): ModError {
  return new ModError('SOURCE_INVALID', { message: abridged(message) })
}

/** What a person typed: a path that exists, a git URL with `#ref`, or `owner/repo` with `@ref` or `#ref`. */
export function parseSource(text: string, cwd: string): Place {
  const path = resolve(cwd, expandHome(text))
  if (text !== '' && existsSync(path)) return localPlace(path)
  const [, repo = '', repoRef] = /^([^@#]*)(?:[@#](.*))?$/s.exec(text) ?? []
  if (GITHUB_REPO.test(repo)) return checked({ kind: 'git', url: gitUrlOf(repo), ref: repoRef })
  const [, url = '', ref] = /^([^#]*)(?:#(.*))?$/s.exec(text) ?? []
  if (url.includes(':') && !isAbsolute(text)) return checked({ kind: 'git', url, ref })
  throw sourceError(`There is no folder "${text}". A source is a folder, a git URL, or owner/repo on GitHub.`)
}

/** A manifest or catalog in its usual place stands for its folder, so that both spellings are one source. */
export function localPlace(path: string): Place {
  const folder = path.replace(/[\\/]\.claude-plugin(?:[\\/](?:plugin|marketplace)\.json)?$/, '')
  return { kind: 'folder', path: existsSync(folder) ? realpathSync(folder) : folder }
}

export function gitUrlOf(repoOrUrl: string): string {
  return GITHUB_REPO.test(repoOrUrl) ? `https://github.com/${repoOrUrl}` : repoOrUrl
}

/** Refuses what git or npm would take for an option, a command or another kind of source. */
export function checked(place: Place): Place {
  const problem = place.kind === 'git' ? gitProblem(place) : place.kind === 'npm' ? npmProblem(place) : undefined
  if (problem) throw sourceError(problem)
  return place
}

function gitProblem({ url, ref, path }: GitPlace): string | undefined {
  if (!GIT_URL.test(url)) {
    return `"${withoutPassword(url)}" is no git URL. Use https://, http://, ssh://, git://, file:// or user@host:path.`
  }
  if (ref !== undefined && !GIT_REF.test(ref)) return `"${ref}" is not the name of a branch, tag or commit.`
  return path === undefined || isInside(path) ? undefined : `The path "${path}" leaves the repository.`
}

function npmProblem({ package: name, version, registry }: NpmPlace): string | undefined {
  if (!NPM_PACKAGE.test(name)) return `"${name}" is not the name of an npm package.`
  // npm would fetch anything else, such as a git URL, and build it.
  if (version !== undefined && !NPM_TAG.test(version) && (validRange(version) === null || /[/:]/.test(version))) {
    return `"${version}" is not a version, a range or a tag.`
  }
  if (registry === undefined || (/^https?:\/\/[^\s\p{Cc}]+$/u.test(registry) && URL.canParse(registry)))
    return undefined
  return `The registry "${withoutPassword(registry)}" is not an HTTP URL.`
}

export function isInside(path: string): boolean {
  return !/[\\\0]/.test(path) && pathInside('.', path) !== undefined
}

/** The folder `path` of a place. */
export function beneath(place: Place, path: string): Place {
  if (place.kind === 'npm') return place
  if (place.kind === 'folder') return { kind: 'folder', path: resolve(place.path, path) }
  const inner = posix.join(place.path ?? '.', path).replace(/\/$/, '')
  return { ...place, path: inner === '.' ? undefined : inner }
}

/** Who controls a place's content: the same text for every version, branch and spelling of it. */
export function addressOf(place: Place): string {
  if (place.kind === 'folder') return place.path
  if (place.kind === 'npm')
    return withoutPassword(`npm package ${place.package}${place.registry ? ` at ${place.registry}` : ''}`)
  return withoutPassword(place.url).replace(/(\.git)?\/?$/, '') + (place.path ? ` (${place.path})` : '')
}

/** Leaves out the credentials in each HTTP URL of a text. */
export function withoutPassword(text: string): string {
  return text.replace(/(https?:\/\/)[^\s/]*@/g, '$1')
}
