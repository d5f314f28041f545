import fc from 'fast-check'
import stringWidth from 'string-width'
import t from 'tap'
import { formatTable, cutInMiddle } from '../../lib/output/table.js'
import { SEEDED } from '../helpers.js'

await t.test('a long name loses its middle, and keeps its id', async t => {
  t.equal(cutInMiddle('com.android.systemui', 14), 'com.and…stemui')
  t.equal(cutInMiddle('com.android.systemui (3243)', 16), 'com.…emui (3243)')
})

await t.test('optional columns go before names become unreadable', async t => {
  const columns = [
    { title: 'NAME', cell: () => 'n'.repeat(30), isText: true },
    { title: 'FIRST', cell: () => '1', isOptional: true },
    { title: 'SECOND', cell: () => '2', isOptional: true },
  ]
  const titles = width => formatTable(columns, [0], width)[0].split(/ +/).join(' ')
  t.strictSame([35, 34, 26].map(titles), ['NAME FIRST SECOND', 'NAME FIRST', 'NAME'])
})

await t.test('any names fit the width and line up', async t => {
  const name = fc.string({
    unit: fc.constantFrom('a', ' ', '日', '😀', 'e\u0301', '\x1b', ' (12)'),
    maxLength: 60,
    size: 'max',
  })
  const columns = [
    { title: 'NAME', cell: row => row, isText: true },
    { title: 'N', cell: () => '7' },
  ]
  const property = fc.property(fc.array(name, { maxLength: 4 }), fc.integer({ min: 10, max: 80 }), (names, width) => {
    const widths = formatTable(columns, names, width).map(row => stringWidth(row))
    return widths.every(each => each === widths[0] && each <= width)
  })
  t.doesNotThrow(() => fc.assert(property, SEEDED))
})
