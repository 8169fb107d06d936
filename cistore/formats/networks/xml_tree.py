"""XML as elements that know their lines. Entities are refused, as they can expand without end."""

from dataclasses import dataclass, field
from xml.parsers import expat

from cistore.errors import InputError, located
from cistore.files import Source
from cistore.model import limits
from cistore.usage import option


@dataclass
class Element:
    """Tags and the names of attributes are in lower case."""

    tag: str
    attributes: dict[str, str]
    line: int
    children: list["Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        """The text directly inside it, without that of its children."""
        return "".join(self.pieces)

    def all(self, tag: str) -> list["Element"]:
        """Its children with this tag."""
        return [child for child in self.children if child.tag == tag]

    def only(self, tag: str) -> "Element":
        """Its child with this tag. It is an error if there is none, or more than one."""
        children = self.all(tag)
        if len(children) != 1:
            raise InputError(f"<{self.tag}> needs one <{tag}>, and has {len(children)}.", self.line)
        return children[0]


def read_xml(source: Source, root: str) -> Element:
    """The document's top element, whose tag must be `root`."""
    # XML names its own encoding.
    top = _parse(source.text() if source.encoding else source.content())
    if top.tag != root:
        raise InputError("this XML is neither XMLBIF nor GeNIe's .xdsl.", top.line)
    return top


def _parse(content: bytes | str) -> Element:
    parser = expat.ParserCreate()
    open_elements = [Element("", {}, 1)]

    def start(tag: str, attributes: dict[str, str]) -> None:
        lowered = {name.lower(): value for name, value in attributes.items()}
        element = Element(tag.lower(), lowered, parser.CurrentLineNumber)
        open_elements[-1].children.append(element)
        open_elements.append(element)
        with located(line=element.line):
            limits.require_at_most(len(open_elements), limits.NESTING, "levels of nesting")

    def refuse_entity(*_: object) -> None:
        message = "XML entities are not read. Write their text in place."
        raise InputError(message, parser.CurrentLineNumber)

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_elements.pop()
    parser.CharacterDataHandler = lambda text: open_elements[-1].pieces.append(text)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        message = f"this is not well-formed XML: {expat.ErrorString(error.code)}."
        raise InputError(message, error.lineno) from None
    except (LookupError, ValueError) as error:
        message = f"its encoding cannot be read ({error}). Pass {option('encoding')}."
        raise InputError(message, 1) from None
    return open_elements[0].children[0]
