// The guest bundles this file, so it imports nothing.

export const SURFACES = ['terminal', 'desktop', 'vscode', 'mobile'] as const

/** What a Client's module finds in `surface.elements`. */
export const CLIENT_ELEMENTS = ['Box', 'Text', 'Button', 'Input', 'Select', 'Link', 'Code', 'Markdown'] as const

export const ELEMENT_NAMES = [...CLIENT_ELEMENTS, 'Progress', 'Client', 'Raster', 'Image', 'Svg', 'Shader'] as const
export type ElementName = (typeof ELEMENT_NAMES)[number]

const ONLY_ON: Partial<Record<ElementName, readonly string[]>> = {
  Client: ['terminal', 'desktop'],
  Raster: ['terminal'],
  Svg: ['desktop', 'vscode', 'mobile'],
  Shader: ['desktop', 'mobile'],
}

export function isDrawnOn(surface: string, element: ElementName): boolean {
  return ONLY_ON[element]?.includes(surface) ?? true
}
