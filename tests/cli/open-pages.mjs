// Opens pages in the browser that the first argument names, and prints what it made of each.
/* global document, getComputedStyle */

import process from "node:process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [executablePath, ...files] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
const seen = [];
for (const file of files) {
  const page = await browser.newPage({ viewport: { width: 360, height: 700 }, offline: true });
  const url = pathToFileURL(file).href;
  /** @type {string[]} */
  const complaints = [];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("request", (request) => {
    if (request.url() !== url) complaints.push(`requested ${request.url()}`);
  });
  await page.goto(url);

  // Tab to each fold, and open it.
  const stops = await page.locator("a, summary").count();
  for (let stop = 0; stop < stops; stop++) {
    await page.keyboard.press("Tab");
    if (await page.locator("details:not([open]) > summary:focus").count()) {
      await page.keyboard.press("Enter");
    }
  }
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await paper();
  await page.emulateMedia({ colorScheme: "dark" });
  const dark = await paper();
  const found = await page.evaluate(() => ({
    text: document.body.innerText,
    folded: document.querySelectorAll("details:not([open])").length,
    foreign: document.querySelectorAll("script, img, iframe, i, a:not([href^='#'])").length,
    width: document.documentElement.scrollWidth,
  }));
  await page.emulateMedia({ media: "print" });
  seen.push({ ...found, complaints, light, dark, printed: await paper() });
  await page.close();
}
await browser.close();
process.stdout.write(JSON.stringify(seen));
