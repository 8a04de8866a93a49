"""Three ways to work a control: a finger, a mouse and a keyboard. Each sends the events that a real one would."""

import itertools

import numpy as np

# An option that ends in "…" opens an editor, and chooses nothing.
OTHER_OPTIONS = "div[role=option]:visible:not([data-checked], [data-combobox-disabled], :has-text('…'))"


def centre(element):
    element.evaluate("(element) => element.scrollIntoView({ block: 'nearest', inline: 'nearest' })")
    element.hover(trial=True)  # Waits until it holds still, and nothing lies over it.
    box = element.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def between(path, steps):
    """The points that a pointer passes after the first."""
    return [at for start, end in itertools.pairwise(path) for at in np.linspace(start, end, steps + 1)[1:]]


class Pointer:
    def __init__(self, page):
        self.page = page

    def tick(self, box):
        """A switch, a chip or a segment is pressed on its label, since its own box is hidden."""
        self.press(box.evaluate_handle("(box) => box.labels[0] ?? box").as_element())

    def choose_another(self, chooser):
        self.press(chooser)
        self.press(self.page.locator(OTHER_OPTIONS).first)

    def slide(self, thumb, pixels):
        at = centre(thumb)
        self.stroke([at, at + np.array([pixels, 0])], steps=3)

    def enter(self, field, text):
        self.press(field)
        self.page.keyboard.press("Control+a")
        self.page.keyboard.insert_text(text)


class Finger(Pointer):
    def press(self, element):
        self.page.touchscreen.tap(*centre(element))

    def stroke(self, path, steps=6):
        screen = self.page.context.new_cdp_session(self.page)
        for kind, at in [("touchStart", path[0]), *(("touchMove", at) for at in between(path, steps))]:
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": at[0], "y": at[1]}]})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


class Mouse(Pointer):
    def press(self, element):
        self.page.mouse.click(*centre(element), delay=20)

    def stroke(self, path, steps=6):
        self.page.mouse.move(*path[0])
        self.page.mouse.down()
        for at in between(path, steps):
            self.page.mouse.move(*at)
        self.page.mouse.up()


class Keyboard:
    def __init__(self, page):
        self.page = page

    def press(self, element):
        element.press("Enter")

    def tick(self, box):
        box.press("Space")

    def choose_another(self, chooser):
        """Soon after a list opens, Mantine puts its highlight back on the present choice, so a try may be in vain."""
        before = chooser.input_value()
        for _ in range(3):
            self._choose(chooser)
            self.page.wait_for_timeout(100)
            if not before or chooser.input_value() != before:
                return

    def _choose(self, chooser):
        chooser.focus()
        self.page.wait_for_timeout(300)
        for _ in range(4):
            self.page.keyboard.press("ArrowDown")
            self.page.locator(OTHER_OPTIONS).first.wait_for()
            self.page.wait_for_timeout(100)
            if self.page.locator(f"{OTHER_OPTIONS}[data-combobox-selected]").count():
                break
        self.page.keyboard.press("Enter")

    def slide(self, thumb, pixels):
        for _ in range(2):
            thumb.press("ArrowRight" if pixels > 0 else "ArrowLeft")

    def enter(self, field, text):
        field.press("Control+a")
        self.page.keyboard.type(text)


HANDS = {"touch": Finger, "mouse": Mouse, "keyboard": Keyboard}
