import { ignoreDoubleClicks } from "./core/keys.js";
import { html, render } from "./core/preact.js";
import { App } from "./views/app.js";

ignoreDoubleClicks();
render(html`<${App} />`, document.body);
