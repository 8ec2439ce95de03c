// Computes the pixels of the picture's cells, and of the strip of tiers above them. painter.js
// stretches the images onto the canvas.
//
// An image has at most one pixel for each cell in sight. Where it has fewer, a pixel shows the mean
// of its cells, so that no cell is lost. A colour is an array of red, green and blue, up to 255.
//
// A cell's share is its result from 0, the worst, to 1, the best. `matrix.levels` holds it as a
// whole number from 0 to TOP_LEVEL. A tier is the benchmark's own level of difficulty for an item.

/* global NONE, TOP_LEVEL, UNOBSERVED_LEVEL -- report/matrix.js */
/* exported cellsImage, tiersImage, blend */

const N_CHANNELS = 3;
const BYTES_PER_PIXEL = 4; // The fourth is the opacity.
const OPAQUE = 255;

/**
 * Return the ImageData of these items' cells, in the rows in sight.
 *
 * The mean share of a pixel's observed cells picks a shade on the ramp from `worst` (0) through
 * `middle` (1/2) to `best` (1). That is mixed with the colour `unobserved`, in proportion to the
 * pixel's numbers of observed and unobserved cells.
 */
function cellsImage(view, items, width, height, { worst, middle, best, unobserved }) {
  const { shareSums, nObserved, nCells } = sumCellsByPixel(view, items, width, height);
  const image = opaqueImage(width, height);
  // There may be millions of pixels, so this makes no array for each as `blend` would.
  for (let pixel = 0; pixel < width * height; pixel++) {
    const share = nObserved[pixel] > 0 ? shareSums[pixel] / nObserved[pixel] : 0;
    const end = share > 0.5 ? best : worst;
    const nearnessToEnd = Math.abs(2 * share - 1);
    const nUnobserved = nCells[pixel] - nObserved[pixel];
    for (let channel = 0; channel < N_CHANNELS; channel++) {
      const shade = middle[channel] + nearnessToEnd * (end[channel] - middle[channel]);
      const total = nObserved[pixel] * shade + nUnobserved * unobserved[channel];
      image.data[BYTES_PER_PIXEL * pixel + channel] = total / nCells[pixel];
    }
  }
  return image;
}

/**
 * Return the ImageData, one pixel high, of the tiers of the items in sight. The tiers are evenly
 * spaced on the ramp from `easiest` to `hardest`.
 */
function tiersImage(view, width, { easiest, hardest, noTier }) {
  const { matrix, itemsInSight } = view;
  const lastTier = Math.max(matrix.tiers.length - 1, 1);
  const colours = itemsInSight.map((item) => {
    const tier = matrix.tierOf(item);
    return tier === NONE ? noTier : blend(easiest, hardest, tier / lastTier);
  });
  const coloursByPixel = Map.groupBy(colours, (_, column) =>
    pixelOf(column, colours.length, width),
  );
  const image = opaqueImage(width, 1);
  for (const [pixel, members] of coloursByPixel) {
    for (let channel = 0; channel < N_CHANNELS; channel++) {
      const total = members.reduce((sum, colour) => sum + colour[channel], 0);
      image.data[BYTES_PER_PIXEL * pixel + channel] = total / members.length;
    }
  }
  return image;
}

/** Return the colour that lies this share of the way from one colour to another. */
function blend(from, to, share) {
  return from.map((value, channel) => value + share * (to[channel] - value));
}

/** Count each pixel's cells and its observed cells, and sum the shares of the observed. */
function sumCellsByPixel(view, itemList, width, height) {
  const { matrix, subjects, viewport } = view;
  const items = Uint32Array.from(itemList);
  const pixelOfColumn = items.map((_, column) => pixelOf(column, items.length, width));
  const shareSums = new Float32Array(width * height);
  const nObserved = new Float32Array(width * height);
  const nCells = new Float32Array(width * height);
  for (let row = 0; row < viewport.rows; row++) {
    const firstCell = matrix.cellIndex(subjects[viewport.y + row], 0);
    const firstPixel = pixelOf(row, viewport.rows, height) * width;
    for (let column = 0; column < items.length; column++) {
      const level = matrix.levels[firstCell + items[column]];
      const pixel = firstPixel + pixelOfColumn[column];
      nCells[pixel] += 1;
      if (level !== UNOBSERVED_LEVEL) {
        nObserved[pixel] += 1;
        shareSums[pixel] += level / TOP_LEVEL;
      }
    }
  }
  return { shareSums, nObserved, nCells };
}

/** Return the pixel of a row or column, where `nPlaces` of them are spread over `nPixels`. */
function pixelOf(place, nPlaces, nPixels) {
  return Math.floor((place * nPixels) / nPlaces);
}

function opaqueImage(width, height) {
  const image = new ImageData(width, height);
  image.data.fill(OPAQUE);
  return image;
}
