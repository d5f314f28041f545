// Puts the page together. Input changes the view, and each part of the page shows its share of the view.
import type { PageData } from '../output/page/data.js'
import { showDetails } from './details.js'
import { showHeader, showLegend } from './header.js'
import { keepHistory } from './history.js'
import { listenToKeys } from './keyboard.js'
import { Labels } from './labels.js'
import { listenToPointer } from './pointer.js'
import { Screen } from './screen.js'
import { showSearchBox } from './search-box.js'
import { showSideList } from './side-list.js'
import { View } from './view.js'

export function startApp(data: PageData): void {
  const view = new View(data)
  const labels = new Labels(view)
  const screen = new Screen(view, labels)
  showHeader(view)
  showLegend(view)
  showSideList(view)
  showSearchBox(view)
  showDetails(view)
  listenToPointer(view, screen)
  listenToKeys(view, labels)
  keepHistory(view)
}
