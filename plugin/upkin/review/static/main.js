import "./groups.js";
import "./keys.js";
import "./status.js";
import "./turns.js";
import "./upload.js";

document.documentElement.dataset.ready = "";
