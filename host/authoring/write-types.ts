import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { messageOf, ModError } from '../../runtime/base/errors.js'
import type { Notice } from '../base/reports.js'
import { readHooks } from '../plugins/hooks-file.js'
import { pathInside, PluginFolder } from '../plugins/plugin-folder.js'
import { CLAUDE_LIMITS } from '../../runtime/contract/rows/limits.js'
import { dependencyContracts, readContract, type TypedPlugin } from './contract-file.js'
import { declarations, OWN_MARK } from './declarations.js'
import { pluginFinder } from './find-plugins.js'

/** Where Claude Code puts its declarations too, so that a mod's `tsconfig.json` works with either. */
const TYPES_FOLDER = '.claude-plugin/types'
const DECLARATIONS = `${TYPES_FOLDER}/claude-code/index.d.ts`
const BASE_CONFIG = `${TYPES_FOLDER}/tsconfig.json`

export const COMPILER_OPTIONS = {
  target: 'esnext',
  lib: ['es2023'],
  module: 'esnext',
  moduleResolution: 'bundler',
  strict: true,
  noUncheckedIndexedAccess: true,
  noEmit: true,
  skipLibCheck: true,
  allowJs: true,
  allowImportingTsExtensions: true,
  jsx: 'react',
  jsxFactory: 'h',
  jsxFragmentFactory: 'Fragment',
}

export const asJson = (value: unknown): string => `${JSON.stringify(value, undefined, 2)}\n`

/** The patterns of a mod's own code. Other scripts in its folder may be written for Node. */
export function sourcePatterns(plugin: TypedPlugin): string[] {
  const { entry } = readHooks(new PluginFolder(plugin.root, CLAUDE_LIMITS.fileBytes, true), plugin.manifest)
  const named = [entry, readContract(plugin)?.file].flatMap((file) =>
    file && !/^(hooks|types)\//.test(file) ? file : [],
  )
  return ['hooks', 'types', 'tests', '**/*.test.ts', '**/*.test.tsx', ...named]
}

/** The declaration files that a plugin is checked against, by their paths from its folder. */
export function declarationFiles(
  plugin: TypedPlugin,
  others: readonly TypedPlugin[],
): { files: Map<string, string>; notices: Notice[] } {
  const { contracts, missing } = dependencyContracts(plugin, pluginFinder(plugin.root, others))
  const files = new Map([[DECLARATIONS, declarations()]])
  for (const [name, text] of contracts) {
    const folder = name.replace(/[^\w-]|^(?=claude-code$)/g, '_')
    files.set(`${TYPES_FOLDER}/${folder}/index.d.ts`, `${OWN_MARK}\n${text}`)
  }
  const notices = missing.map((name): Notice => {
    const message = `The dependency "${name}" was not found, so its types are left out.`
    return { code: 'CONTRACT_NOT_FOUND', plugin: plugin.manifest.name, message }
  })
  return { files, notices }
}

/** Writes a plugin's declarations, and a `tsconfig.json` if it has none. Gives the paths that it wrote. */
export function writeTypes(
  plugin: TypedPlugin,
  others: readonly TypedPlugin[] = [],
): { written: string[]; notices: Notice[] } {
  const { root, manifest } = plugin
  const textOf = (file: string): string | undefined =>
    existsSync(join(root, file)) ? readFileSync(join(root, file), 'utf8') : undefined
  const isForeign = textOf(DECLARATIONS)?.includes(OWN_MARK) === false
  const { files, notices } = isForeign
    ? { files: new Map<string, string>(), notices: [] as Notice[] }
    : declarationFiles(plugin, others)
  const types = [...files.keys()].map((file) => file.split('/').at(-2))

  if (isForeign) {
    const message = 'These declarations are kept, since mod-run did not write them. To replace them, remove the folder.'
    notices.push({ code: 'TYPES_KEPT', plugin: manifest.name, at: { file: TYPES_FOLDER }, message })
  } else {
    files.set(`${TYPES_FOLDER}/.gitignore`, '*\n')
  }
  if (!isForeign || textOf(BASE_CONFIG) === undefined) {
    const compilerOptions = { ...COMPILER_OPTIONS, typeRoots: ['.'], types: isForeign ? ['claude-code'] : types }
    files.set(
      BASE_CONFIG,
      asJson({ compilerOptions, include: sourcePatterns(plugin).map((pattern) => `../../${pattern}`) }),
    )
  }
  const config = textOf('tsconfig.json')
  if (config === undefined) files.set('tsconfig.json', asJson({ extends: `./${BASE_CONFIG}` }))
  else if (!config.includes(TYPES_FOLDER)) {
    const message = `This file does not name the declarations. Add "extends": "./${BASE_CONFIG}".`
    notices.push({ code: 'TSCONFIG_KEPT', plugin: manifest.name, at: { file: 'tsconfig.json' }, message })
  }
  for (const [file, text] of files) replaceFile(root, file, text)
  return { written: [...files.keys()], notices }
}

/** A downloaded plugin may hold links, and nothing is written through one that leads out of it. */
function replaceFile(root: string, file: string, text: string): void {
  const path = join(root, file)
  try {
    let nearest = dirname(path)
    while (!existsSync(nearest)) nearest = dirname(nearest)
    if (pathInside('.', relative(root, realpathSync(nearest))) === undefined)
      throw new Error('its folder is a link that leads out of the plugin')
    mkdirSync(dirname(path), { recursive: true })
    rmSync(path, { force: true })
    writeFileSync(path, text, { flag: 'wx' })
  } catch (cause) {
    throw new ModError('FILE_UNWRITABLE', {
      at: { file: path },
      message: `Cannot write it: ${messageOf(cause)}.`,
      cause,
    })
  }
}
