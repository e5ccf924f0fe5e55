"use strict";
const isChinese = navigator.language.toLowerCase().startsWith("zh");
document.documentElement.lang = isChinese ? "zh" : "en";
