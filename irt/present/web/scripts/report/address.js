// The page's address, which holds what the user has chosen, so that a view can be linked to and
// Back works. Its parameters follow the #. The lists and the explorer each have some of their own,
// and leave the others alone.

/* exported SECTION_PARAMETER, pageAddress, parametersOf */

/** Names the section that the user went to. Any later change takes it out of the address. */
const SECTION_PARAMETER = "section";

// An entry of the browser's history has this state once the page has shown it.
const SEEN = "seen";

/** Return the URLSearchParams that follow the # of `location` or of a link. */
function parametersOf({ hash }) {
  return new URLSearchParams(hash.slice(1));
}

class PageAddress {
  #lastKindOfChange = "";

  /** Whether the user came to this address by Back, Forward or a reload, and not by a link. */
  get isRevisit() {
    return Boolean(history.state);
  }

  /**
   * Set some parameters, and remove those whose new value is "".
   *
   * @param {Object} changes The values, by name.
   * @param {string} kindOfChange A run of changes of one named kind, such as typing in a box or
   *   stepping by the arrow keys, is a single step for Back. The kind "" is a step of its own.
   */
  record(changes, kindOfChange) {
    const parameters = parametersOf(location);
    parameters.delete(SECTION_PARAMETER);
    for (const [name, value] of Object.entries(changes)) {
      parameters.delete(name);
      if (value !== "") parameters.append(name, value);
    }
    const continuesRun = kindOfChange !== "" && kindOfChange === this.#lastKindOfChange;
    this.#lastKindOfChange = kindOfChange;
    const [pageUrl] = location.href.split("#");
    const url = parameters.size > 0 ? `${pageUrl}#${parameters}` : pageUrl;
    if (url === location.href) return;
    if (continuesRun) {
      history.replaceState(SEEN, "", url);
    } else {
      history.pushState(SEEN, "", url);
    }
  }

  /** Make the next change a step of its own, whatever its kind. */
  endRun() {
    this.#lastKindOfChange = "";
  }

  /** Note that the present address has been shown, so that coming back to it is a revisit. */
  markSeen() {
    history.replaceState(SEEN, "");
  }
}

const pageAddress = new PageAddress();
